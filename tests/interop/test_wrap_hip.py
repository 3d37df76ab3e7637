"""HIP and CUDA registration beside LLVM's wrapper, and under the real HIP runtime, which needs no GPU for it."""
import peers
from wrapping import SOURCES, WrapCase, calls_in

HIP = ("-nogpuinc", "-nogpulib", "--offload-arch=gfx906")
ENTRIES_ONLY = (*HIP, "--offload-new-driver", "-fgpu-rdc", "--offload-host-only")
NO_LAUNCH = "-Wl,--unresolved-symbols=ignore-all"


class Hip(WrapCase):
    def setUp(self):
        super().setUp()
        self.clang = peers.llvm(22, "clang")
        self.bundle = self.compiled("variables.hip", *HIP, "--offload-device-only", compiler=self.clang)

    def record(self, *objects, flags=("-DBY_SYMBOL",)):
        self.sh("cc", "-rdynamic", NO_LAUNCH, self.compiled("main.c"), self.compiled("recorder.c", *flags), *objects, "-o", "app")
        return calls_in(self.sh("./app").stdout)

    def wrap_both(self, runtime, container):
        self.offpack("wrap", "-o", "ours.o", "--runtime", runtime, container)
        self.sh(peers.llvm(22, "llvm-offload-wrapper"), f"--kind={runtime}", "-o", "w.bc", container)
        self.sh(self.clang, "-fPIC", "-c", "w.bc", "-o", "llvm.o")

    def test_the_calls_for_clangs_entries_are_llvms(self):
        host = self.compiled("variables.hip", *ENTRIES_ONLY, compiler=self.clang)
        self.wrap_both("hip", self.bundle)
        calls = self.record(host, "ours.o")
        self.assertEqual(calls, self.record(host, "llvm.o"))
        self.assertIn("managed shared shared.managed shared 8 8", calls["hip"])
        self.assertIn(self.bundle.read_bytes(), self.read("ours.o"))

    def test_the_calls_for_every_sort_of_entry_are_llvms(self):
        self.offpack("bundle", "-o", "fatbin", "--format", "cuda", SOURCES / "kernel.ptx")
        # LLVM gives CUDA's function the arguments of HIP's, so only the other entries can be compared there.
        self.write("ignore.c", "void __wrap___cudaRegisterManagedVar(void) {}")
        for runtime, container in (("hip", self.bundle), ("cuda", "fatbin")):
            self.wrap_both(runtime, container)
            ours, llvm = (self.record(self.compiled("entries.c"), name, "ignore.c", "-Wl,--wrap=__cudaRegisterManagedVar", flags=())
                          for name in ("ours.o", "llvm.o"))
            self.assertEqual(ours, llvm)
            self.assertIn("variable @constant constant constant 0 4 1 0", ours[runtime])

    def test_clang_19_entries(self):
        host = self.compiled("variables.hip", *ENTRIES_ONLY, compiler=peers.llvm(19, "clang"))
        self.offpack("wrap", "-o", "w.o", "--runtime", "hip", "--abi", 19, self.bundle)
        self.assertEqual(self.record(host, "w.o")["hip"][1:],
                         ["function count count count -1 0", "variable counter counter counter 0 4 0 0",
                          "variable table table table 0 24 1 0", "unregister"])

    def test_the_real_runtime_registers_and_unregisters(self):
        runtime = peers.hip_runtime()
        # A managed variable needs a GPU at once: without one the runtime crashes, under LLVM's wrapper too.
        host = self.compiled("variables.hip", *ENTRIES_ONLY, "-Dmanaged=device", compiler=self.clang)
        self.offpack("convert", self.bundle, "-o", "native", "--format", "native")
        self.offpack("wrap", "-o", "w.o", "--runtime", "hip", "native")
        self.sh("cc", "-shared", host, "w.o", runtime, "-o", "lib.so")
        self.sh("cc", self.compiled("main.c"), "-Wl,--no-as-needed", runtime, "-o", "app")
        done = self.sh("./app", "./lib.so", "./lib.so", env={"LD_DEBUG": "bindings"})
        self.assertEqual(done.stdout, "main\n" + "opened\nclosed\n" * 2)
        # Binding is lazy, so each is bound when it is first called.
        for function in ("RegisterFatBinary", "RegisterFunction", "RegisterVar", "UnregisterFatBinary"):
            self.assertRegex(done.stderr, f"lib.so .* to .*libamdhip64.* `__hip{function}'")

    def test_rdc_objects_get_their_bundle_and_one_handle(self):
        for version in (19, 22):
            flags = (*HIP, "--no-offload-new-driver", "-fgpu-rdc")
            hosts = [self.compiled("variables.hip", *flags, f"-cuid={unit}", *(f"-D{name}={name}{unit}" for name in ("counter", "table", "count")),
                                   "-Dshared=pool" + unit, compiler=peers.llvm(version, "clang")) for unit in "AB"]
            self.sh("ar", "rc", f"lib{version}.a", hosts[1])
            self.offpack("wrap", "-o", "w.o", "--runtime", "hip", "--rdc-host", hosts[0], "--rdc-host", f"lib{version}.a", self.bundle)
            self.sh("cc", "-rdynamic", self.compiled("main.c"), self.compiled("recorder.c", "-DBY_SYMBOL"), *hosts, "w.o", peers.hip_runtime(), "-o", "app")
            calls = calls_in(self.sh("./app").stdout)["hip"]
            self.assertEqual([call for call in calls if "register" in call], ["register 48495046 1 5f5f (nil)", "unregister"])
            self.assertEqual([call.split()[2] for call in calls if call.startswith("function")], ["countA", "countB"])
