"""AMD's and NVIDIA's shipped libraries, against their own tools."""
import hashlib
import re
import shutil
from collections import Counter

import peers
from host_files import HostFileTest


class Vendors(HostFileTest):
    def digests(self, folder, pattern):
        """Counts a folder's files by content, then removes it."""
        found = Counter(hashlib.sha256(path.read_bytes()).digest() for path in (self.dir / folder).glob(pattern))
        shutil.rmtree(self.dir / folder)
        return found

    def cuda_libraries(self):
        libraries = sorted({path.resolve() for path in peers.cuda("lib64").glob("*.so.*")})
        self.assertTrue(libraries)
        return libraries

    def test_rocsparse(self):
        containers = self.fields("container", peers.rocm_library("rocsparse"))
        self.assertEqual((len(set(containers)), len(containers)), (111, 777))

    def test_rocrand_equals_llvm_19(self):
        library, bundler = peers.rocm_library("rocrand"), peers.llvm(19, "clang-offload-bundler")
        self.sh("objcopy", "-O", "binary", "--only-section=.hip_fatbin", library, "bundle")
        ids = self.fields("id", library)
        self.assertEqual(len(ids), 7)
        for name, image in zip(ids, self.images(library)):
            self.sh(bundler, "-unbundle", "-type=bc", "-input=bundle", f"-targets={name}", "-output=theirs")
            self.assertTrue(image == self.read("theirs"), name)

    def test_counts_equal_cuobjdump(self):
        for library in self.cuda_libraries():
            with self.subTest(library.name):
                listing = self.sh(peers.cuda("bin/cuobjdump"), "-all", "-lelf", "-lptx", library, status=None).stdout
                theirs = Counter(re.findall(r"^(ELF|PTX) file", listing, re.M))
                ours = Counter(self.fields("type", library, status=0 if theirs else 1))
                self.assertEqual((ours["cubin"], ours["ptx"]), (theirs["ELF"], theirs["PTX"]))

    def test_cubins_equal_cuobjdump(self):
        for library in self.cuda_libraries():
            if self.offpack("dump", library, status=None).returncode == 1:
                continue
            with self.subTest(library.name):
                (self.dir / "theirs").mkdir()
                self.sh(peers.cuda("bin/cuobjdump"), "-all", "-xelf", "all", library, cwd=self.dir / "theirs")
                theirs = self.digests("theirs", "*.cubin")
                self.offpack("unbundle", library, "-d", "ours")
                self.assertTrue(theirs and theirs == self.digests("ours", "*.cubin"))

    def test_deep_finds_the_rest_of_cufft(self):
        library = peers.cuda("lib64/libcufft.so.12")
        sections = Counter(section for section, _ in set(self.fields("section container", library, "--deep")))
        self.assertEqual(sections, {".nv_fatbin": 1, ".ldata": 23983})

    def test_listing_needs_little_memory(self):
        for library in (peers.rocm_library("rocsparse"), peers.cuda("lib64/libcusparse.so.12"),
                        peers.cuda("lib64/libcublasLt.so.13")):
            for options in ([], ["--deep"]):
                self.assertLess(self.peak_mib("dump", library, *options), 32, library)
