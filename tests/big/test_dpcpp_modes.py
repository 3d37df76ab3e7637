"""The modes of icpx that each need the sources compiled again, and so take too long for every change."""
from unittest import mock

from drivers import SyclCase

BOTH = "-fsycl-targets=spir64,spir64_x86_64"


class DpcppModes(SyclCase):
    def compile_then_link(self, *flags, archive=False):
        self.icpx(self.dir, [self.BUNDLER], *flags, "-c", self.REDUCE, self.SAMPLE)
        self.sh("ar", "rc", "libk.a", "sample.o")
        self.link(*flags, "reduce.o", "libk.a" if archive else "sample.o")
        self.assert_runs()

    def test_one_step(self):
        self.link(self.REDUCE, self.SAMPLE)
        self.assert_runs()

    def test_two_targets_compressed_in_a_static_library(self):
        self.compile_then_link(BOTH, "--offload-compress", archive=True)

    def test_no_relocatable_device_code(self):
        self.compile_then_link("-fno-sycl-rdc", archive=True)

    def test_no_relocatable_device_code_ahead_of_time(self):
        flags = ["-fno-sycl-rdc", "-fsycl-targets=spir64_x86_64"]
        self.icpx(self.dir, [self.BUNDLER, self.WRAPPER], *flags, "-c", self.REDUCE, self.SAMPLE)
        self.icpx(self.dir, [self.BUNDLER], *flags, self.main, "reduce.o", "sample.o", "-o", "app")
        self.assert_runs()

    def test_link_time_optimization(self):
        self.compile_then_link("-flto", "-fuse-ld=lld")

    def test_spirv_in_the_objects(self):
        self.compile_then_link("-fsycl-device-obj=spirv")

    def test_debug_images_are_large_enough_to_travel_beside_the_ir(self):
        temporary = self.dir / "a b"
        temporary.mkdir()
        with mock.patch.dict(self.env, TMPDIR=str(temporary)):
            self.compile_then_link("-g", "-O0", "-fsycl-device-code-split=per_kernel")
        self.assertGreater(sum(image["size"] for image in self.images()), 1 << 20)
        self.assertEqual(list(temporary.rglob("*.images")), [])
