"""What offpack reads from real images, against cuobjdump, llvm-readelf and icpx."""
import json
import re

import harness
import peers

SOURCES = harness.FIXTURES / "select"


class InspectCase(harness.TestCase):
    def inferred(self, *paths):
        self.offpack("bundle", "-o", "all.ofp", "--compress", "none", *paths)
        images = self.dump("--kernels", "all.ofp")
        self.assertEqual(len(images), len(paths))
        return images


class Nvidia(InspectCase):
    def kernels_by_cuobjdump(self, path):
        symbols = self.sh(peers.cuda("bin/cuobjdump"), "-symbols", path).stdout
        return sorted(re.findall(r"STT_FUNC\s+\S+\s+STO_ENTRY\s+(\S+)", symbols))

    def test_every_suffix(self):
        self.sh(peers.cuda(), "-ptx", "-arch=compute_75", "-o", "k.ptx", SOURCES / "kernels.cu")
        targets = ["sm_75", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_100f"]
        for target in targets:
            self.sh(peers.cuda("bin/ptxas"), f"-arch={target}", "-o", target, "k.ptx")
        images = self.inferred("k.ptx", *targets)
        self.assertEqual([image["target"] for image in images], ["compute_75", *targets])
        self.assertEqual(self.kernels_by_cuobjdump("sm_90"), ["_Z5scalePf", "clear"])
        for image in images:
            self.assertEqual(sorted(image["kernels"]), ["_Z5scalePf", "clear"])
        self.assertIn("contradicts", self.offpack("bundle", "-o", "x", "sm_90a", "--target", "sm_90", status=2).stderr)

    def test_curand(self):
        library = next(iter(sorted(peers.cuda("lib64").glob("libcurand.so.*"))), None)
        self.sh(peers.cuda("bin/cuobjdump"), "-xelf", "all", peers.existing(library, "cuRAND"))
        cubins = sorted(self.dir.glob("*.cubin"))
        images = self.inferred(*cubins)
        self.assertGreater(sum(len(image["kernels"]) for image in images), 100)
        for path, image in zip(cubins, images):
            self.assertEqual(image["target"].rstrip("f"), path.name.split(".")[-2])
            self.assertEqual(sorted(image["kernels"]), self.kernels_by_cuobjdump(path))


class Amd(InspectCase):
    def assert_agree_with_readelf(self, paths):
        for path, image in zip(paths, self.inferred(*paths)):
            notes = self.sh(peers.llvm(22, "llvm-readelf"), "--notes", path).stdout
            self.assertEqual(image["target"], re.search(r"amdhsa\.target:\s+'?amdgcn-amd-amdhsa--([^'\s]+)", notes)[1])
            self.assertEqual(sorted(image["kernels"]), sorted(re.findall(r"\.symbol:\s+(\S+)\.kd", notes)))
            self.assertTrue(image["kernels"])

    def compile(self, target, version):
        self.sh(peers.llvm(22, "clang"), "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-cl-no-stdinc",
                f"-mcode-object-version={version}", "-O1", "-o", target, SOURCES / "kernels.cl")
        return target

    def test_features_and_generic_targets(self):
        self.assert_agree_with_readelf([self.compile(*row) for row in [
            ("gfx906", 4), ("gfx90a:sramecc+:xnack-", 5), ("gfx942:xnack+", 6), ("gfx11-generic", 6), ("gfx9-4-generic", 6)]])

    def test_a_processor_newer_than_the_tables(self):
        image = bytearray(self.read(self.compile("gfx1201", 5)).replace(b"gfx1201", b"gfx1401"))
        image[48] = 0xee  # the low byte of e_flags
        self.assertEqual(self.inferred(self.write("future", image))[0]["target"], "gfx1401")

    def test_rocrand(self):
        self.offpack("unbundle", peers.rocm_library("rocrand"), "-d", "out")
        paths = sorted((self.dir / "out").iterdir())
        self.assertEqual(len(paths), 7)
        self.assert_agree_with_readelf(paths)


class Sycl(InspectCase):
    def test_aspects_of_spirv_from_icpx(self):
        (self.dir / "spv").mkdir()
        self.sh(peers.dpcpp(), "-fsycl", "-O1", "-w", "-fPIC", "-shared", "-fsycl-device-code-split=per_kernel",
                f"-fsycl-dump-device-code={self.dir}/spv", SOURCES / "aspects.cpp", "-o", "lib.so", env=peers.dpcpp_environment())
        images = self.inferred(*sorted((self.dir / "spv").glob("*.spv")))
        self.assertEqual({image["kernels"][0]: image["requires"] for image in images}, {
            "_ZTS6floats": [], "_ZTS7doubles": ["fp64"], "_ZTS6halves": ["fp16"], "_ZTS12wide_atomics": ["atomic64"],
            "_ZTS7sampled": ["ext_intel_legacy_image"]})
        done = self.offpack("select", "lib.so", "--json", "--device", "intel_gpu_dg2_g10", "--aspects",
                            "fp16,atomic64,ext_intel_legacy_image", status=1)
        answers = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual([answer["kernel"] for answer in answers if answer["status"] != "ok"], ["_ZTS7doubles"])
