"""Pruned files under the real runtimes and readers, as far as those work without a GPU."""
import shutil

import peers
from harness import FIXTURES, noise
from linked import IMAGE_SIZE, MAIN, LinkedCase

TRIPLE = "x86_64-pc-linux-gnu"


class Hip(LinkedCase):
    def test_rocrand_loads_and_gives_the_same_code_object(self):
        original = peers.rocm_library("rocrand")
        expected = self.look_up(original, "gfx1030")
        self.assertNotIn("none", expected + self.look_up(original, "gfx803"))
        self.assertEqual(self.prune(original, "gfx1030", output="pruned.so").stderr, "")
        self.assertLess(self.size("pruned.so"), 15_000_000)
        self.assertLessEqual(self.complaints("pruned.so"), self.complaints(original))
        self.assertEqual(self.build_id("pruned.so"), self.build_id(original))
        self.assertEqual(self.look_up("pruned.so", "gfx803"), ["none"])
        for tool in (["true"], ["strip"], [peers.llvm(22, "llvm-strip")], [peers.program("patchelf"), "--set-rpath", "/lib"]):
            shutil.copy(self.dir / "pruned.so", self.dir / "copy.so")
            self.sh(*tool, "copy.so")
            self.assertEqual(self.look_up("copy.so", "gfx1030"), expected, tool)

        self.prune("pruned.so", "gfx1100", output="empty.so")
        self.assertEqual(self.look_up("empty.so", "gfx1030"), ["none"])

        self.prune("pruned.so", "gfx1030", output="small.so", options=["--compress=zstd"])
        self.sh("objcopy", "-O", "binary", "--only-section=.hip_fatbin", "small.so", "small.ccob")
        self.sh(peers.llvm(19, "clang-offload-bundler"), "-unbundle", "-type=o", "-input=small.ccob", "-output=code",
                "-targets=hipv4-amdgcn-amd-amdhsa--gfx1030")
        self.assertEqual(self.sh("sha256sum", "code").stdout.split()[:1], expected)

    def test_a_section_style_fat_object(self):
        bundler = peers.llvm(22, "clang-offload-bundler")
        ids = [f"host-{TRIPLE}-", "hip-amdgcn-amd-amdhsa--gfx906", "hip-amdgcn-amd-amdhsa--gfx1030"]
        self.sh("cc", "-c", MAIN)
        self.sh(bundler, "-type=o", f"-targets={','.join(ids)}", "-input=main.o", "-output=fat.o",
                *(f"-input={self.write(name, noise(5000, name))}" for name in "ab"))
        self.prune("fat.o", "gfx1030")
        self.assertCountEqual(self.sh(bundler, "-type=o", "-list", "-input=fat.o").stdout.split(), ids[::2])
        self.offpack("replace", "fat.o", "-o", "fat.o", "--index=1", "a")
        self.sh(bundler, "-type=o", "-unbundle", "-input=fat.o", f"-targets={ids[2]}", "-output=out")
        self.assertEqual(self.read("out"), self.read("a"))
        self.assertIn("main", self.symbols("fat.o"))


class OpenMP(LinkedCase):
    def compile(self, output, answer, *flags):
        self.sh(peers.llvm(22, "clang"), "-fopenmp", f"-fopenmp-targets={TRIPLE}", "-fPIC", f"-DANSWER={answer}", *flags,
                "-c", FIXTURES / "prune" / "region.c", "-o", output)

    def test_libomptarget_runs_what_is_kept_or_put_in(self):
        clang = peers.llvm(22, "clang")
        libraries = [f"-L{clang.parents[1]}/lib", f"-Wl,-rpath,{clang.parents[1]}/lib", "-lomp"]
        self.compile("host.o", 0, "--offload-host-only")
        for answer in (1, 2):
            self.compile("device.o", answer, "--offload-device-only")
            self.sh("cc", "-shared", "-Wl,-Bsymbolic", *["-s"] * (answer - 1), "device.o", *libraries, "-o", f"{answer}.so")
        images = [f"file={self.write('amd', noise(IMAGE_SIZE))},triple=amdgcn-amd-amdhsa,arch=gfx906",
                  f"file=1.so,triple={TRIPLE}",
                  f"file={self.write('nv', noise(IMAGE_SIZE, 1))},triple=nvptx64-nvidia-cuda,arch=sm_80"]
        for i, image in enumerate(images):
            self.sh(peers.llvm(22, "llvm-offload-binary"), "-o", f"{i}.bin", f"--image={image},kind=openmp")
        self.sh(peers.llvm(22, "llvm-offload-wrapper"), "--kind=openmp", "-o", "wrap.bc", "0.bin", "1.bin", "2.bin")
        self.sh(clang, "-fPIC", "-c", "wrap.bc")

        def link(*flags):
            self.sh("cc", "host.o", "wrap.o", "-lomptarget", *libraries, *flags, "-o", "app")

        def run():
            return self.sh("./app", env={"OMP_TARGET_OFFLOAD": "mandatory"}).stdout.strip()

        for flags in (["-pie"], ["-no-pie"], ["-Wl,-z,pack-relative-relocs"]):
            with self.subTest(flags):
                link(*flags)
                size = self.size("app")
                self.assertEqual(self.prune("app", "x86-64", "sm_80").stderr, "")
                self.assertEqual(self.prune("app", "x86-64").stderr, "")
                self.assertEqual((run(), len(self.targets("app"))), ("1", 1))
                self.assertLess(self.size("app"), size - 1.7 * IMAGE_SIZE)
                self.offpack("replace", "app", "-o", "app", "--index=0", "2.so")
                self.assertEqual(run(), "2")
                self.assertIn("nothing for these devices", self.prune("app", "sm_80").stderr)
                self.assertEqual(self.sh("./app").stdout, "-1\n")
        self.prune("wrap.o", "x86-64")
        link()
        self.assertEqual((run(), len(self.targets("app"))), ("1", 1))


class Cuda(LinkedCase):
    def test_cuobjdump_reads_what_is_kept(self):
        module = self.compile_module("native", 2, "-Xcompiler=-fPIC", "-gencode=arch=compute_80,code=[sm_80,sm_90,compute_80]")
        self.sh("cc", "-shared", module, "-o", "lib.so")
        self.sh("ar", "rcs", "lib.a", module)
        self.assertEqual(self.cuobjdump("lib.so"), ["sm_80.cubin", "sm_80.ptx", "sm_90.cubin"])
        for name in (module, "lib.a", "lib.so"):
            for device, options, kept in (("sm_86", [], ["sm_80.cubin"]), ("sm_120", [], ["sm_80.ptx"]),
                                          ("sm_90", ["--keep-ptx", "--compress=zstd"], ["sm_80.ptx", "sm_90.cubin"])):
                with self.subTest(name, device=device):
                    self.prune(name, device, output="out", options=options)
                    self.assertEqual(self.cuobjdump("out"), kept)
