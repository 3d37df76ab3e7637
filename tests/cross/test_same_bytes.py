"""Another host's offpack writes and prints what this host's does. tests/cross.sh runs this."""
import os
import random

from harness import noise
from linked import LinkedCase, cubin, noisy_bundle, ptx

# The emulator, its options and the program, as a CMake list.
CROSS = os.environ["OFFPACK_CROSS"].split(";")


class SameBytes(LinkedCase):
    def setUp(self):
        super().setUp()
        lines = [f"// {noise(12, n).hex()}\n" for n in range(300)]
        body = "".join(random.Random(0).choices(lines, k=3000))
        self.write("properties", "[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\n[mine]\nnumber=1|258\n")
        # The second PTX is near enough to the first to be stored against it.
        self.images = [self.write("a", ptx("sm_80") + body), self.write("b", ptx("sm_90") + body), self.write("c", cubin(86))]

    def same(self, *arguments):
        self.offpack(*arguments, "-o", "ours")
        self.sh(*CROSS, *arguments, "-o", "theirs")
        self.assertTrue(self.read("ours") == self.read("theirs"), arguments)
        self.assertEqual(self.sh(*CROSS, "dump", "--json", "--kernels", "ours").stdout,
                         self.offpack("dump", "--json", "--kernels", "ours").stdout)
        self.sh(*CROSS, "verify", "ours")

    def test_containers(self):
        for name, codecs in {"native": "none zstd zstd:9 zstd:19 zlib", "clang": "none zstd zlib", "llvm": "none",
                             "cuda": "none zstd"}.items():
            for codec in codecs.split():
                with self.subTest(f"{name} {codec}"):
                    self.same("bundle", f"--format={name}", f"--compress={codec}", *self.images,
                              "--properties=properties", "--work-group-size=300,2,1")

    def test_wrapped_objects(self):
        for runtime, host in (("native", "x86_64"), ("cuda", "aarch64"), ("openmp", "riscv64"), ("sycl", "powerpc64le")):
            with self.subTest(runtime):
                self.same("wrap", f"--runtime={runtime}", f"--host-triple={host}-unknown-linux-gnu", "--any-type", *self.images)

    def test_pruned_library(self):
        self.assemble([noisy_bundle(0), noisy_bundle(1)])
        self.link("lib.so")
        self.same("prune", "lib.so", "--device=gfx1030")
