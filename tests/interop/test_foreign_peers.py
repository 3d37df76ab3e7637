"""The peers read the containers that offpack writes, and offpack reads theirs."""
import ctypes
import ctypes.util
import unittest

import foreign
import harness
import peers

SOURCES = harness.FIXTURES / "foreign"
AMD = "hipv4-amdgcn-amd-amdhsa--"


class Bundlers(harness.TestCase):
    IMAGES = {"gfx906": foreign.elf(224, harness.noise(200000)), "gfx90a:xnack+": foreign.elf(224, harness.noise(300000))}

    def setUp(self):
        super().setUp()
        self.ids = ["host-x86_64-unknown-linux-gnu", *(AMD + target for target in self.IMAGES)]
        self.inputs = [self.write(f"in{n}", image).name for n, image in enumerate([b"host", *self.IMAGES.values()])]

    def read_theirs(self, bundler, *options, kind="bc", **environment):
        self.sh(bundler, f"-type={kind}", "-targets=" + ",".join(self.ids), "-inputs=" + ",".join(self.inputs),
                "-outputs=theirs", *options, env=environment)
        self.assertEqual([row["target"] for row in self.dump("theirs")[1:]], list(self.IMAGES))
        for target, image in self.IMAGES.items():
            self.assertEqual(self.offpack("unbundle", "theirs", "--target", target, "-o", "-", text=False).stdout, image)

    def give_ours(self, bundler, *options):
        images = [word for name, target in zip(self.inputs[1:], self.IMAGES) for word in (name, "--target", target)]
        self.offpack("bundle", "-o", "ours", "--format", "clang", *options, *images)
        self.sh(bundler, "-unbundle", "-type=bc", "-targets=" + ",".join(self.ids[1:]), "-inputs=ours", "-outputs=a,b")
        self.assertEqual([self.read("a"), self.read("b")], list(self.IMAGES.values()))

    def check_plain(self, bundler):
        for options, kind in ((["-bundle-align=4096"], "bc"), ([], "bc"), ([], "ll"), ([], "ii"), ([], "s")):
            self.read_theirs(bundler, *options, kind=kind)
            self.offpack("convert", "theirs", "-o", "again", "--format", "clang")
            self.assertEqual(self.read("again"), self.read("theirs"))
        self.give_ours(bundler)

    def check_compressed(self, bundler, *versions):
        self.read_theirs(bundler, "-compress")
        self.give_ours(bundler, "--compress", "zstd")
        for version in versions:
            self.give_ours(bundler, "--compress", "zstd", "--format-version", version)

    def test_llvm_14(self):
        self.check_plain(peers.llvm(14, "clang-offload-bundler"))

    def test_llvm_19(self):
        bundler = peers.llvm(19, "clang-offload-bundler")
        self.check_plain(bundler)
        self.check_compressed(bundler, 1)
        self.give_ours(bundler, "--compress", "zlib")

    def test_llvm_22(self):
        bundler = peers.llvm(22, "clang-offload-bundler")
        self.check_plain(bundler)
        self.check_compressed(bundler, 1, 3)
        self.give_ours(bundler, "--compress", "zlib")
        for version in "23":
            self.read_theirs(bundler, "-compress", COMPRESSED_BUNDLE_FORMAT_VERSION=version)
            self.offpack("convert", "theirs", "-o", "again", "--format", "clang", "--compress", "zstd",
                         "--format-version", version)
            self.assertEqual(self.read("again"), self.read("theirs"))

    def test_dpcpp(self):
        bundler = peers.dpcpp("bin/compiler/clang-offload-bundler")
        self.check_plain(bundler)
        self.check_compressed(bundler)
        self.offpack("bundle", "-o", "ours", "--format", "clang", "in0", "--target", "spir64", "--kind", "sycl")
        self.sh(bundler, "-unbundle", "-type=bc", "-targets=sycl-spir64-unknown-unknown", "-input=ours", "-output=a")
        self.assertEqual(self.read("a"), b"host")

    def test_amd_code_object_lookup(self):
        if not ctypes.util.find_library("amd_comgr"):
            raise unittest.SkipTest("libamd_comgr is not installed; tests/install-peers.sh installs it")
        comgr = ctypes.CDLL(ctypes.util.find_library("amd_comgr"))

        class Info(ctypes.Structure):
            _fields_ = [("isa", ctypes.c_char_p), ("size", ctypes.c_size_t), ("offset", ctypes.c_uint64)]

        self.offpack("bundle", "-o", "ours", "--format", "clang", "in1", "--target", "gfx906", "in2", "--target", "gfx90a:xnack+")
        ours, data, fatbin_kind = self.read("ours"), ctypes.c_uint64(), 0x10
        self.assertEqual(comgr.amd_comgr_create_data(fatbin_kind, ctypes.byref(data)), 0)
        self.assertEqual(comgr.amd_comgr_set_data(data, ctypes.c_size_t(len(ours)), ours), 0)
        for device, image in zip(["gfx906:xnack-", "gfx90a:sramecc+:xnack+", "gfx90a:xnack-"], [*self.IMAGES.values(), b""]):
            info = Info(f"amdgcn-amd-amdhsa--{device}".encode())
            self.assertEqual(comgr.amd_comgr_lookup_code_object(data, ctypes.byref(info), ctypes.c_size_t(1)), 0)
            self.assertEqual(ours[info.offset:info.offset + info.size], image)


class Packagers(harness.TestCase):
    def check(self, packager, *options):
        self.write("a.bc", b"BC\xc0\xde" + harness.noise(99))
        self.write("b.o", foreign.elf(62))
        self.sh(packager, "-o", "theirs", "--image=file=a.bc,triple=amdgcn-amd-amdhsa,arch=gfx90a:xnack+,kind=hip,feature=+xnack",
                "--image=file=b.o,triple=x86_64-pc-linux-gnu,arch=generic,kind=openmp")
        rows = self.dump("theirs")
        self.assertEqual([(row["kind"], row["type"]) for row in rows], [("hip", "bitcode"), ("openmp", "elf")])
        self.assertEqual((rows[0]["target"], rows[0]["properties"]["user"]), ("gfx90a:xnack+", {"feature": "+xnack"}))
        self.offpack("convert", "theirs", "-o", "again", "--format", "llvm")
        self.assertEqual(self.read("again"), self.read("theirs"))

        self.offpack("bundle", "-o", "ours", "--format", "llvm", *options, "b.o", "--target", "x86-64", "--kind", "openmp",
                     "a.bc", "--target", "gfx906", "--kind", "hip", "--set", "own=1")
        self.sh(packager, "ours", "--image=file=a,triple=amdgcn-amd-amdhsa,arch=gfx906,kind=hip,own=1", "--image=file=b,kind=openmp")
        self.assertEqual([self.read("a"), self.read("b")], [self.read("a.bc"), self.read("b.o")])

    def test_llvm_19(self):
        self.check(peers.llvm(19, "clang-offload-packager"), "--hip-kind", 3)

    def test_llvm_22(self):
        self.check(peers.llvm(22, "llvm-offload-binary"))

    def test_dpcpp(self):
        self.check(peers.dpcpp("bin/compiler/clang-offload-packager"))

    def test_clang_links_an_image_that_was_embedded_with_no_options(self):
        clang = [peers.llvm(22, "clang"), "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"]
        self.sh(*clang, "-c", harness.FIXTURES / "drivers/target.c")
        self.offpack("unbundle", "target.o", "-o", "device.o")
        self.offpack("bundle", "-o", "fat.o", "--format", "llvm", "--host", "target.o", "--embed", "device.o")
        self.sh(*clang, "fat.o", "-o", "program")
        self.assertEqual([row["kind"] for row in self.dump("program")], ["openmp"])

    def test_syclbin(self):
        self.sh(peers.dpcpp(), "-fsyclbin=input", "--offload-new-driver", SOURCES / "twice.cpp", "-o", "k.syclbin")
        [row] = self.dump("--kernels", "k.syclbin")
        self.assertEqual([row[key] for key in ("format", "kind", "type", "target", "kernels")],
                         ["syclbin", "sycl", "spirv", "spir64", ["__sycl_kernel_twice"]])
        self.assertIn("SYCL/kernel param opt", row["properties"])
        self.offpack("unbundle", "k.syclbin", "--index", 0, "-o", "k.spv")
        self.sh(peers.dpcpp("bin/compiler/llvm-spirv"), "-r", "k.spv", "-o", "k.bc")


class Nvidia(harness.TestCase):
    SMS = ["80", "90a", "100", "100f"]

    def setUp(self):
        super().setUp()
        self.write("k.ptx", (SOURCES / "answer.ptx").read_bytes())
        for sm in self.SMS:
            self.sh(peers.cuda("bin/ptxas"), f"-arch=sm_{sm}", "k.ptx", "-o", sm)
        self.names = [*self.SMS, "k.ptx"]
        self.ours = [word for sm in self.SMS for word in (sm, "--target", f"sm_{sm}")] + ["k.ptx"]

    def fatbinary(self, *options):
        self.sh(peers.cuda("bin/fatbinary"), "-64", "--create", "theirs", *options,
                *(f"--image3=kind=elf,sm={sm},file={sm}" for sm in self.SMS), "--image3=kind=ptx,sm=80,file=k.ptx")

    def test_we_read_and_write_what_fatbinary_does(self):
        for options in (["--compress-all"], ["--compress-all", "--compress-mode=speed"], ["--compress=false"]):
            self.fatbinary(*options)
            self.assertEqual([row["target"] for row in self.dump("theirs")], [*(f"sm_{sm}" for sm in self.SMS), "compute_80"])
            for index, name in enumerate(self.names):
                self.assertEqual(self.offpack("unbundle", "theirs", "--index", index, "-o", "-", text=False).stdout, self.read(name))
        self.assertEqual(self.offpack("bundle", "-o", "ours", "--format", "cuda", *self.ours).stderr, "")
        self.assertEqual(self.read("ours"), self.read("theirs"))

    def test_names_and_options_survive_a_trip_through_native(self):
        self.fatbinary("--compress=false", "--ident=kernel.cu", "--cmdline=-O3")
        self.offpack("convert", "theirs", "-o", "native")
        self.offpack("convert", "native", "-o", "again", "--format", "cuda")
        self.assertEqual(self.read("again"), self.read("theirs"))

    def test_cuobjdump_extracts_from_ours(self):
        for codec in ("none", "zstd"):
            self.offpack("bundle", "-o", f"{codec}.fatbin", "--format", "cuda", "--compress", codec, *self.ours)
            for what in ("-xelf", "-xptx"):
                self.sh(peers.cuda("bin/cuobjdump"), what, "all", f"{codec}.fatbin")
            self.assertCountEqual([path.read_bytes() for path in self.dir.glob(f"{codec}.*.sm_*")], map(self.read, self.names))
