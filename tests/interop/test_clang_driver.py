"""clang builds with our bundler and packager. No AMD GPU is needed: HIP programs only register their code."""
import peers
from drivers import AMD, MAGIC, SOURCES, drive, ours
from harness import TestCase

BUNDLER = ["clang-offload-bundler"]
KERNEL, SCALE = SOURCES / "kernel.hip", SOURCES / "scale.hip"
TARGETS = ["gfx906", "gfx90a:xnack+"]


class HipTests:
    version = None
    runtime_flags = ["-no-hip-rt"]

    def hip(self, *arguments, tools=BUNDLER):
        """With no tools, LLVM's own do the work."""
        flags = ["-nogpuinc", "-nogpulib", *self.runtime_flags, *[f"--offload-arch={name}" for name in TARGETS]]
        # clang 19 has no lld of its own here.
        flags.append(f"-B{peers.llvm(14 if self.version == 14 else 22, 'lld').parent}")
        clang = peers.llvm(self.version, "clang")
        if not tools:
            return self.sh(clang, f"-B{clang.parent}", *flags, *arguments)
        return drive(clang, "llvm", tools, *flags, *arguments, cwd=self.dir)

    def assert_registers(self, *inputs, magic=MAGIC[:4], tools=BUNDLER):
        self.sh("cc", "-c", SOURCES / "hip_runtime.c")
        self.hip(*inputs, "hip_runtime.o", "-o", "app", tools=tools)
        self.assertEqual(self.sh("./app").stdout, f"{magic} scale_kernel")
        # LLVM 22 must be able to take each code object out of the program.
        self.sh("objcopy", "-O", "binary", "-j", ".hip_fatbin", "app", "fatbin")
        for target in TARGETS:
            self.sh(peers.llvm(22, "clang-offload-bundler"), "-type=o", "-unbundle", "-input=fatbin",
                    f"-targets=hipv4-{AMD}--{target}", "-output=image")
            notes = self.sh(peers.llvm(22, "llvm-readelf"), "--notes", "image").stdout
            self.assertIn(f"{AMD}--{target}", notes)
            self.assertIn("scale_kernel.kd", notes)

    def compile_relocatable(self):
        self.hip("-fgpu-rdc", "-DEXTERNAL_SCALE", "-c", KERNEL, SCALE)

    def test_whole_program(self):
        self.assert_registers(KERNEL)

    def test_relocatable_device_code(self):
        self.compile_relocatable()
        self.assert_registers("-fgpu-rdc", "--hip-link", "kernel.o", "scale.o")

    def test_preprocess_and_back(self):
        self.hip("-E", KERNEL, "-o", "kernel.hipi")
        self.assertEqual(self.read("kernel.hipi").count(f"// {MAGIC}__START__".encode()), 3)
        self.assert_registers("-x", "hip-cpp-output", "kernel.hipi", "-x", "none")


class CurrentHipTests(HipTests):
    """What the driver of clang 14 cannot do."""

    def test_static_library(self):
        self.compile_relocatable()
        self.sh("ar", "rc", "libscale.a", "scale.o")
        self.assert_registers("-fgpu-rdc", "--hip-link", "kernel.o", "-L.", "-lscale")

    def test_llvms_own_tools_link_our_objects(self):
        self.compile_relocatable()
        self.sh("ar", "rc", "libscale.a", "scale.o")
        self.assert_registers("-fgpu-rdc", "--hip-link", "kernel.o", "libscale.a", tools=[])

    def test_we_link_llvms_objects(self):
        self.hip("-fgpu-rdc", "-DEXTERNAL_SCALE", "-c", KERNEL, SCALE, tools=[])
        self.sh("ar", "rcT", "libscale.a", "scale.o")
        self.assert_registers("-fgpu-rdc", "--hip-link", "kernel.o", "libscale.a")

    def test_compression(self):
        self.assert_registers("--offload-compress", "--offload-compression-level=9", KERNEL, magic="CCOB")
        self.compile_relocatable()
        self.assert_registers("--offload-compress", "-fgpu-rdc", "--hip-link", "kernel.o", "scale.o", magic="CCOB")

    def test_assembly(self):
        self.hip("-fgpu-rdc", "-S", KERNEL, "-o", "kernel.s")
        self.sh(peers.llvm(22, "clang-offload-bundler"), "-type=s", "-unbundle", "-input=kernel.s",
                f"-targets=hip-{AMD}--gfx906", "-output=device")
        self.assertIn(b"scale_kernel", self.read("device"))

    def test_new_driver_links_what_we_package(self):
        packager = "clang-offload-packager" if self.version == 19 else "llvm-offload-binary"
        flags = ["--offload-new-driver", "-fgpu-rdc"]
        self.hip(*flags, "-DEXTERNAL_SCALE", "-c", KERNEL, SCALE, tools=[packager])
        self.sh(peers.llvm(self.version, packager), "scale.o", "--image=kind=hip,arch=gfx906,file=device.bc")
        self.assertTrue(self.read("device.bc").startswith(b"BC"))


class Hip14(HipTests, TestCase):
    version = 14
    runtime_flags = []

    def hip(self, *arguments, tools=BUNDLER):
        # This clang always links the HIP runtime.
        self.sh("ar", "rc", "libamdhip64.a")
        return super().hip(*arguments, "-L.", tools=tools)


class Hip19(CurrentHipTests, TestCase):
    version = 19


class Hip22(CurrentHipTests, TestCase):
    version = 22


class OpenMP(TestCase):
    TRIPLE = "x86_64-pc-linux-gnu"

    def setUp(self):
        super().setUp()
        self.clang = peers.llvm(22, "clang")
        libraries = peers.llvm(22, "../lib/libomptarget.so").resolve().parent
        self.libraries = [f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
        self.compile = ["-fopenmp", f"-fopenmp-targets={self.TRIPLE}", SOURCES / "target.c"]

    def assert_offloads(self):
        self.assertEqual(self.sh("./app", env={"OMP_TARGET_OFFLOAD": "mandatory"}).stdout, "42 on the device\n")

    def test_offload_runs(self):
        drive(self.clang, "llvm", ["llvm-offload-binary"], *self.compile, *self.libraries, "-o", "app", cwd=self.dir)
        self.assert_offloads()

    def test_offload_wrapper_registers_the_image(self):
        self.sh(self.clang, *self.compile, "--offload-host-only", "-c", "-o", "host.o")
        self.sh(self.clang, *self.compile, "--offload-device-only", "-fPIC", "-c", "-o", "device.o")
        self.sh(self.clang, "-shared", "-Wl,-Bsymbolic", "device.o", *self.libraries, "-lomp", "-o", "device.so")
        self.sh(ours("llvm", "llvm-offload-binary"), "-o", "packed",
                f"--image=file=device.so,triple={self.TRIPLE},kind=openmp")
        for image in ("packed", "device.so"):
            self.sh(ours("llvm", "llvm-offload-wrapper"), "--kind=openmp", f"--triple={self.TRIPLE}", "-o", "w.bc", image)
            self.sh(self.clang, "-c", "w.bc")
            self.sh("cc", "host.o", "w.o", *self.libraries, "-lomptarget", "-lomp", "-o", "app")
            self.assert_offloads()

    def test_images_come_out_of_objects_archives_and_bitcode(self):
        self.sh(self.clang, *self.compile, "-c", "-o", "fat.o")
        self.sh(self.clang, *self.compile, "-c", "-emit-llvm", "-o", "fat.bc")
        self.sh("ar", "rc", "fat.a", "fat.o")
        for name in ("fat.o", "fat.bc", "fat.a"):
            self.sh(peers.llvm(22, "llvm-offload-binary"), name, "--image=kind=openmp,file=theirs")
            self.sh(ours("llvm", "llvm-offload-binary"), name, f"--image=kind=openmp,file={name}.image")
            self.assertEqual(self.read(f"{name}.image"), self.read("theirs"))
