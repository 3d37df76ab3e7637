"""Fails each allocation and each call on a file in turn. See inject.c.

Every run must give either the right result, or an error and no changed file. None may crash or leak.
"""
import os
import re
import shutil
import subprocess

from harness import BUILD, noise
from linked import HOST, LinkedCase, bundle, ptx

PROPERTIES = "[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\n[mine]\nnumber=1|7\n"
SPIRV = bytes.fromhex("03022307 00000100 00000000 09000000 00000000 0f000400 06000000 01000000 6b000000")
HIP = "hip-amdgcn-amd-amdhsa--gfx90a"


class FaultCase(LinkedCase):
    def setUp(self):
        super().setUp()
        self.write("sm_80.ptx", ptx("sm_80") + "// padding\n" * 20)
        self.write("sm_90.ptx", ptx("sm_90") + "// padding\n" * 20)
        self.write("k.spv", SPIRV)
        self.write("properties", PROPERTIES)
        self.write("out", "the old output")

    def container(self, name, *options):
        self.offpack("bundle", "-o", name, f"--format={name}", *options, "sm_80.ptx", "sm_90.ptx")
        return name

    def host(self):
        self.sh("cc", "-c", "-xc", "-o", "host.o", "-", stdin=b"int f(void) { return 1; }")
        return "host.o"

    def files(self):
        """The bytes of every file, hidden ones too."""
        found = {}
        for folder, _, names in os.walk(self.dir):
            for name in names:
                with open(f"{folder}/{name}", "rb", buffering=0) as file:
                    found[file.name] = file.read()
        return found

    def restore(self, before, now):
        shutil.rmtree(self.dir / "folder", ignore_errors=True)
        for path in now.keys() - before.keys():
            (self.dir / path).unlink(missing_ok=True)
        for path, content in before.items():
            if now.get(path) != content:
                self.write(path, content)

    def attempt(self, program, words, before, **environment):
        """Gives the result (status, output and files), the messages, and the counts. Puts the files back."""
        done = subprocess.run(words, executable=BUILD / "tests" / program, cwd=self.dir, capture_output=True,
                              env={"MALLOC_PERTURB_": "165", **environment}, check=False)
        files = self.files()
        self.restore(before, files)
        counts = re.search(rb"allocations=(\d+) file_calls=(\d+) leaks=0\n\Z", done.stderr)
        self.assertTrue(counts, f"{environment}: status {done.returncode}: {done.stderr}")
        return (done.returncode, done.stdout, files), done.stderr[:counts.start()], counts

    def survives(self, line, status=0, program="faulty_offpack", name="offpack", error_status=2, many_outputs=False):
        """With `many_outputs`, an error may leave some outputs written, but each whole."""
        words = [name, *line.split()]
        before = self.files()
        with self.subTest(line):
            right, messages, counts = self.attempt(program, words, before)
            self.assertEqual(right[0], status, messages)
            for variable, count in (("FAIL_ALLOCATION", counts[1]), ("FAIL_FILE_CALL", counts[2])):
                errors = 0
                for n in range(1, int(count) + 1):
                    result, messages, _ = self.attempt(program, words, before, **{variable: str(n)})
                    if result == right:
                        continue
                    errors += 1
                    where = f"{variable}={n}: {messages}"
                    self.assertEqual(result[0], error_status, where)
                    self.assertRegex(messages, rb"out of memory|no memory|Cannot allocate|Input/output error", where)
                    changed = dict(result[2].items() - before.items() - (right[2].items() if many_outputs else set()))
                    self.assertEqual(list(changed) + list(before.keys() - result[2].keys()), [], where)
                self.assertTrue(errors, f"{variable} had no effect")


class Commands(FaultCase):
    def test_bundle(self):
        self.write("response", "-o out k.spv --target spir64 --properties properties --set a=b")
        self.write("large", noise(70_000))
        self.survives("bundle @response sm_80.ptx sm_90.ptx -j1")
        self.survives("bundle -o out --compress=none large --target=gfx90a")
        self.survives(f"bundle -o out --host {self.host()} --embed --format=llvm sm_80.ptx")

    def test_convert(self):
        self.survives(f"convert {self.container('native', '--compress=zlib')} -o out --format=clang --compress=zstd")
        self.survives(f"convert {self.container('clang', '--compress=zlib')} -o clang --format=cuda --compress=zstd -j1")

    def test_reading_commands(self):
        self.sh("ar", "rc", "lib.a", self.container("cuda", "--compress=zstd"), self.container("llvm"))
        self.offpack("wrap", "-o", "sycl.o", "--runtime=sycl", "k.spv", "--target=spir64", "--properties=properties")
        self.survives("dump --kernels lib.a -j1")
        self.survives("dump --json --deep sycl.o -j1")
        self.survives("dump --summary cuda -j1")
        self.survives(f"verify {self.container('native')} -j1")
        self.survives("diff cuda native -j1", status=1)
        self.survives("select native --device=sm_86 --device=gfx90a", status=1)

    def test_unbundle(self):
        self.survives(f"unbundle {self.container('native')} -o out --target=compute_90")
        self.survives("unbundle native -d folder --manifest -j1", many_outputs=True)

    def test_wrap(self):
        self.write("table", "[Code|Properties]\nk.spv|properties\n")
        self.survives(f"wrap -o out {self.container('native')}")
        self.survives("wrap -o out --runtime=cuda sm_90.ptx")
        self.survives("wrap -o out --runtime=sycl --table=table --target=spir64")
        for runtime in ("hip", "openmp"):
            self.survives(f"wrap -o out --runtime={runtime} --any-type properties --target=gfx90a")

    def test_prune_and_replace(self):
        self.assemble([bundle({"gfx906": noise(9000), "gfx90a": b"kept"}, 8)])
        self.sh("cc", "-shared", "-nostdlib", "-Wl,--build-id", "-o", "lib.so", "device.s")
        self.survives("prune lib.so -o lib.so --device=gfx90a -j1")
        self.offpack("bundle", "-o", "fat.o", "--host", self.host(), "--embed", "sm_80.ptx")
        self.sh("ar", "rcs", "lib.a", "fat.o")
        self.survives("replace lib.a -o out --index=0 sm_80.ptx -j1")

    def test_a_full_standard_output(self):
        with open("/dev/full", "wb") as full:
            for line in ("dump native", "dump --json native", "verify native", "select native --device=sm_90",
                         "unbundle native --index=0 -o -", "convert native -o -", "wrap native -o -"):
                done = subprocess.run([BUILD / "bin/offpack", *line.replace("native", self.container("native")).split()],
                                      cwd=self.dir, stdout=full, stderr=subprocess.PIPE, check=False)
                self.assertEqual(done.returncode, 2, line)
                self.assertIn(b"No space left", done.stderr)


class Personalities(FaultCase):
    def tool_survives(self, tool, line, **options):
        self.survives(line, name=BUILD / "libexec/offpack" / tool, error_status=1, **options)

    def test_bundler(self):
        line = f"-type=o -targets={HOST},{HIP} -input={self.host()} -input=k.spv"
        self.tool_survives("llvm/clang-offload-bundler", f"{line} -output=out")
        self.sh(BUILD / "libexec/offpack/llvm/clang-offload-bundler", *line.split(), "-output=fat.o")
        self.tool_survives("dpcpp/clang-offload-bundler", f"-type=o -targets={HOST},{HIP} -input=fat.o -output=out "
                           "-output=device -unbundle", many_outputs=True)

    def test_packager_and_wrapper(self):
        self.write("table", "[Code|Properties]\nk.spv|properties\n")
        self.tool_survives("llvm/llvm-offload-binary", "-o out --image=file=k.spv,triple=spirv64,kind=sycl")
        self.tool_survives("dpcpp/clang-offload-wrapper",
                           "-o=out -host=x86_64-unknown-linux-gnu -kind=sycl -target=spir64 -batch table", many_outputs=True)

    def test_extract_and_llvm_wrapper(self):
        self.offpack("wrap", "-o", "sycl.o", "--runtime=sycl", "k.spv", "--target=spir64")
        self.tool_survives("dpcpp/clang-offload-extract", "--stem=image sycl.o", many_outputs=True)
        self.tool_survives("llvm/llvm-offload-wrapper", "--kind=cuda --triple=x86_64-unknown-linux-gnu -o out "
                           + self.container("cuda"), many_outputs=True)


class Libraries(FaultCase):
    def test_open_select_load_register_bundle_and_wrap(self):
        for name in ("native", "clang", "llvm", "cuda"):
            self.survives(self.container(name, *["--compress=zstd"] * (name != "llvm")), program="faulty_client")
