"""A program from icpx runs on the CPU device with our object in place of Intel's."""
import peers
from harness import run
from wrapping import SOURCES, WrapCase

EXPECTED = "constant 42\ngpu unsupported\nglobal 33\n"

# Keeps each table and the files that it names, then lets Intel's wrapper do its work.
SPY = """#!/usr/bin/env python3
import os, shutil, sys
target = next(word for word in sys.argv if word.startswith("-target=")).split("=")[1]
header, *rows = open(sys.argv[sys.argv.index("-batch") + 1]).read().splitlines()
folder = os.path.abspath(target)
os.mkdir(folder)
rows = ["|".join(shutil.copy(cell, folder) for cell in row.split("|")) for row in rows]
open(target + ".table", "w").write("\\n".join([header, *rows]))
os.execv(os.environ["REAL_WRAPPER"], sys.argv)
"""


class Sycl(WrapCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.env = peers.dpcpp_environment()
        spy = cls.shared / "clang-offload-wrapper"
        spy.write_text(SPY)
        spy.chmod(0o755)
        icpx = [peers.dpcpp(), "-fsycl", "-O1", "-fPIE", "-fsycl-targets=spir64,spir64_x86_64", "-fsycl-device-code-split=per_kernel"]
        env = {**cls.env, "REAL_WRAPPER": str(peers.dpcpp("bin/compiler/clang-offload-wrapper"))}
        run(*icpx, "-c", SOURCES / "features.cpp", "-o", "host.o", cwd=cls.shared, env=env)
        run(*icpx, f"-B{cls.shared}", "host.o", "-o", "intel", cwd=cls.shared, env=env)
        cls.jit = ["--table", cls.shared / "spir64.table"]
        cls.aot = ["--table", cls.shared / "spir64_x86_64.table", "--target", "spir64_x86_64"]

    def run_with(self, *arguments):
        self.offpack("wrap", "-o", "w.o", "--runtime", "sycl", *arguments)
        self.sh("c++", self.shared / "host.o", "w.o", f"-L{peers.dpcpp('lib')}", "-lsycl", "-o", "app", env=self.env)
        return self.sh("./app", env=self.env).stdout

    def test_jit_with_an_image_per_kernel(self):
        self.assertEqual(self.run_with(*self.jit), EXPECTED)
        self.assertGreaterEqual(len(self.dump("app")), 3)

    def test_ahead_of_time(self):
        constant, _, counter = self.run_with(*self.aot).splitlines()
        self.assertEqual((constant, counter), ("constant 42", "global 33"))
        # icpx builds nothing for a CPU out of a kernel that needs a GPU.
        self.assertFalse([path for path in self.shared.glob("spir64_x86_64/*.sym") if "Gpu" in path.read_text()])

    def test_compressed_images(self):
        self.assertEqual(self.run_with("--compress", "zstd", *self.jit, *self.aot), EXPECTED)
        self.assertTrue(all(image["stored_size"] < image["size"] for image in self.dump("app")))

    def test_options_reach_the_compiler_of_their_target(self):
        self.assertIn("constant The program was built", self.run_with("--compile-options", "spir64=-no-such-option", *self.jit))

    def test_nothing_is_lost_through_a_native_container(self):
        self.offpack("convert", self.shared / "intel", "-o", "native", "--format", "native")
        self.assertEqual(self.run_with("native"), EXPECTED)

        def facts(program):
            keys = ("target", "type", "size", "kernels", "requires", "properties")
            return [{key: image[key] for key in keys} for image in self.dump("--kernels", program)]
        self.assertCountEqual(facts("app"), facts(self.shared / "intel"))

    def test_a_native_requirement_stops_only_its_own_kernel(self):
        images = []
        for row in (self.shared / "spir64.table").read_text().splitlines()[1:]:
            code, properties, symbols = row.split("|")
            with open(symbols, encoding="utf-8") as names:
                extra = ["--requires", "accelerator"] if "Global" in names.read() else []
            images += [code, "--properties", properties, *extra]
        self.offpack("bundle", "-o", "native", *images)
        self.assertEqual(self.run_with("native"), EXPECTED.replace("33", "unsupported"))

    def test_intels_extractor_reads_the_program(self):
        self.run_with(*self.jit)
        self.sh(peers.dpcpp("bin/compiler/clang-offload-extract"), "app", env=self.env)
        self.assertCountEqual([path.read_bytes() for path in self.dir.glob("target.bin.*")],
                              [path.read_bytes() for path in self.shared.glob("spir64/*") if path.read_bytes()[:4] == b"\x03\x02\x23\x07"])
