"""icpx builds with our bundler and wrapper, and the programs run on the CPU device.

The modes that need the sources compiled again are in big/test_dpcpp_modes.py.
"""
import peers
from drivers import HOST, SPIR, SyclCase, ours, section


class DpcppDriver(SyclCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.icpx(cls.shared, [cls.BUNDLER], "-fPIC", "-c", cls.REDUCE, cls.SAMPLE)
        cls.objects = [cls.shared / "reduce.o", cls.shared / "sample.o"]

    def bundled_by_intel(self, fat):
        """The same host and device code, taken apart and put together by Intel's bundler."""
        common = [peers.dpcpp("bin/compiler/clang-offload-bundler"), "-type=o", f"-targets={SPIR},{HOST}"]
        self.sh(*common, "-unbundle", f"-input={fat}", "-output=device.bc", "-output=host.o", env=self.env)
        self.sh("objcopy", "-R", ".tgtsym", "host.o")
        self.sh(*common, "-input=device.bc", "-input=host.o", f"-output=intel-{fat.name}", env=self.env)
        return self.dir / f"intel-{fat.name}"

    def test_objects(self):
        self.link(*self.objects)
        self.assert_runs()

    def test_static_libraries(self):
        for flags in ("rc", "rcT"):
            with self.subTest(flags):
                self.sh("ar", flags, f"lib{flags}.a", *self.objects)
                self.link("-L.", f"-l{flags}")
                self.assert_runs()

    def test_shared_library(self):
        self.icpx(self.dir, [self.BUNDLER, self.WRAPPER], "-shared", "-Wl,-z,text", *self.objects, "-o", "libk.so")
        self.sh("c++", self.main, "./libk.so", "-o", "app", env=self.env)
        self.assert_runs()

    def test_split_per_kernel(self):
        self.link("-fsycl-device-code-split=per_kernel", *self.objects)
        self.assert_runs()
        kernel_counts = [len(image["kernels"]) for image in self.images()]
        self.assertGreaterEqual(len(kernel_counts), 3)
        self.assertEqual(set(kernel_counts), {1})

    def test_compression(self):
        self.link("--offload-compress", "--offload-compression-level=3", *self.objects)
        self.assert_runs()
        self.assertEqual({image["stored_size"] < image["size"] for image in self.images()}, {True})

    def test_device_link_on_its_own(self):
        self.icpx(self.dir, [self.BUNDLER, self.WRAPPER], "-fsycl-link", *self.objects, "-o", "device.o")
        self.sh("c++", self.main, *self.objects, "device.o", f"-L{peers.dpcpp('lib')}", "-lsycl", "-o", "app",
                env=self.env)
        self.assert_runs()

    def test_either_toolchain_links_a_mix_of_objects(self):
        self.sh("ar", "rc", "libmixed.a", self.bundled_by_intel(self.objects[0]), self.objects[1])
        for tools in ([], [self.BUNDLER, self.WRAPPER]):
            with self.subTest(tools=tools):
                self.icpx(self.dir, tools, self.main, "libmixed.a", "-o", "app")
                self.assert_runs()

    def test_target_symbols_are_intels(self):
        for fat in self.objects:
            self.assertEqual(section(fat.read_bytes(), ".tgtsym"),
                             section(self.bundled_by_intel(fat).read_bytes(), ".tgtsym"))

    def test_extract_finds_what_intels_cannot(self):
        self.icpx(self.dir, [], self.main, *self.objects, "-o", "app")
        theirs = self.sh(peers.dpcpp("bin/compiler/clang-offload-extract"), "app", env=self.env).stdout
        images = {path.name: path.read_bytes() for path in self.dir.glob("target.bin.*")}
        self.assertTrue(images)
        for flags in ([self.main], ["-fuse-ld=lld", "-shared"], [self.main, "--offload-compress"], ["-fsycl-link"]):
            with self.subTest(flags=flags):
                self.icpx(self.dir, [], *flags, *self.objects, "-o", "fat")
                for name in images:
                    (self.dir / name).unlink()
                self.assertEqual(self.sh(ours("dpcpp", "clang-offload-extract"), "fat").stdout, theirs)
                self.assertEqual({name: self.read(name) for name in images}, images)

    def test_one_step_and_preprocessed_with_an_ahead_of_time_target(self):
        targets = "-fsycl-targets=spir64,spir64_x86_64"
        self.icpx(self.dir, [self.BUNDLER], targets, "-E", self.REDUCE, "-o", "reduce.ii")
        self.link(targets, "reduce.ii", self.SAMPLE)
        self.assert_runs()
        self.assertEqual({image["target"] for image in self.images()}, {"spir64", "spir64_x86_64"})
