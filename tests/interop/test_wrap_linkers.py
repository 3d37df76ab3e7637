"""Wrapped objects under four linkers, on four hosts, and under eu-elflint."""
import re

import peers
from wrapping import WrapCase, calls_in, expected_calls

CROSS_HOSTS = ("aarch64", "powerpc64le", "riscv64")
STRICT = "-Wl,--fatal-warnings,-z,text"


def emulator(host):
    return [peers.program("qemu-" + host.replace("powerpc", "ppc")), "-L", f"/usr/{host}-linux-gnu"]


class Linking(WrapCase):
    def check_modes(self, objects, link, compiler="cc", runner=(), strip="strip", **abi):
        def built(source, *flags):
            return self.compiled(source, *flags, compiler=compiler)

        for mode, flags in (("-static", ["-DSTATIC"]), ("-no-pie", []), ("-pie", [])):
            with self.subTest(mode):
                self.sh(compiler, *link, mode, built("main.c", *flags), built("recorder.c", *flags), built("entries.c"),
                        *objects, "-o", "app")
                self.sh(strip, "app")
                self.assert_calls(self.sh(*runner, "./app").stdout, **abi)
                self.assert_all_dumped("app")
        with self.subTest("-shared"):
            self.sh(compiler, *link, "-shared", built("entries.c"), *objects, "-o", "lib.so")
            self.sh(strip, "lib.so")
            self.sh(compiler, "-rdynamic", built("main.c"), built("recorder.c"), "-o", "app")
            output = self.sh(*runner, "./app", *["./lib.so"] * 3).stdout
            self.assert_calls(output, times=3, **abi)
            self.assertTrue(output.endswith("closed\n"))
            self.assert_all_dumped("lib.so")
            self.assertRegex(self.sh("readelf", "-lW", "lib.so").stdout, r"GNU_STACK.* RW ")

    def check_linker(self, *link):
        self.check_modes(self.wrap_all(), [*link, STRICT])
        self.check_modes(self.wrap_all("--large-threshold", 1, old=True), [*link, STRICT, "-Wl,--gc-sections"], old=True)

    def test_gnu_ld(self):
        self.check_linker("-fuse-ld=bfd")

    def test_gold(self):
        peers.program("ld.gold")
        self.check_linker("-fuse-ld=gold")

    def test_lld(self):
        self.check_linker("-fuse-ld=lld", f"-B{peers.llvm(22, 'ld.lld').parent}", "-Wl,-z,nostart-stop-gc")

    def test_mold(self):
        peers.program("ld.mold")
        self.check_linker("-fuse-ld=mold")

    def test_lld_refuses_to_link_when_it_has_dropped_the_entries(self):
        done = self.sh("cc", "-fuse-ld=lld", f"-B{peers.llvm(22, 'ld.lld').parent}", "-Wl,--gc-sections", self.compiled("main.c"),
                       self.compiled("recorder.c"), self.compiled("entries.c"), *self.wrap_all(), status=1)
        self.assertIn("__start_llvm_offload_entries", done.stderr)

    def check_host(self, host):
        triple = f"{host}-linux-gnu"
        self.check_modes(self.wrap_all("--host-triple", triple), [STRICT, "-Wl,--gc-sections"],
                         peers.program(f"{triple}-gcc"), emulator(host), f"{triple}-strip")

    def test_aarch64(self):
        self.check_host("aarch64")

    def test_ppc64le(self):
        self.check_host("powerpc64le")

    def test_riscv64(self):
        self.check_host("riscv64")

    def test_symbols_describe_the_code_as_each_abi_demands(self):
        for name in self.wrap_all("--host-triple", "aarch64"):
            self.assertRegex(self.sh("readelf", "-sW", name).stdout, r": 0{16} +0 NOTYPE +LOCAL +DEFAULT +\d+ \$x\n")
        for name in self.wrap_all("--host-triple", "ppc64le"):
            symbols = self.sh("readelf", "-sW", name).stdout
            self.assertEqual(re.findall(r"FUNC .*<localentry>: (\d+)", symbols), ["8", "8"])

    def test_linkers_that_demand_branch_protection_are_satisfied(self):
        for host, demand, shown in (("x86_64", "cet-report=error", "IBT, SHSTK"), ("aarch64", "force-bti", "BTI, PAC")):
            objects = self.wrap_all("--host-triple", host)
            self.sh(peers.llvm(22, "ld.lld"), "-shared", "--fatal-warnings", "-z", demand, *objects, "-o", "lib.so")
            self.assertIn(shown, self.sh("readelf", "-n", "lib.so").stdout)

    def test_the_same_objects_as_ir_compile_and_run_on_every_host(self):
        wrapper = self.offpack("driver-dir", "llvm").stdout.rstrip("\n") + "/llvm-offload-wrapper"
        self.write("image", "device code")
        self.offpack("bundle", "-o", "bundle", "--format", "clang", "image", "--target", "gfx90a")
        for host in CROSS_HOSTS:
            compiler = peers.program(f"{host}-linux-gnu-gcc")
            self.sh(wrapper, "--kind=hip", f"--triple={host}-unknown-linux-gnu", "-o", 'w"\\.bc', "bundle")
            self.sh(peers.llvm(22, "llc"), "-filetype=obj", 'w"\\.bc', "-o", "w.o")
            objects = [self.compiled(source, compiler=compiler) for source in ("main.c", "recorder.c", "entries.c")]
            self.sh(compiler, STRICT, *objects, "w.o", "-o", "app")
            self.assertEqual(calls_in(self.sh(*emulator(host), "./app").stdout), {"hip": expected_calls()["hip"]})


class Lint(WrapCase):
    def findings(self, *objects):
        output = "".join(self.sh(peers.program("eu-elflint"), "--gnu-ld", name, status=None).stdout for name in objects)
        return {re.sub(r"\[ *\d+\]", "", line) for line in output.splitlines()} - {"No errors"}

    def test_nothing_beyond_what_is_said_of_clangs_objects(self):
        self.write("image", "device code")
        for host in ("x86_64", *CROSS_HOSTS):
            with self.subTest(host):
                triple = f"{host}-unknown-linux-gnu"
                self.sh(peers.llvm(22, "llvm-offload-wrapper"), "--kind=openmp", f"--triple={triple}", "-o", "w.bc", "image")
                self.sh(peers.llvm(22, "clang"), f"--target={triple}", "-fPIC", "-c", "w.bc", "-o", "clang.o")
                self.assertLessEqual(self.findings(*self.wrap_all("--host-triple", triple)), self.findings("clang.o"))
