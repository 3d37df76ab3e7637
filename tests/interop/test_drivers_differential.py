"""Generated command lines go through our tools and the originals, which must agree.

OFFPACK_DIFFERENTIAL_SEEDS sets how many of them each test runs.
"""
import os
import random
import shutil

import peers
from drivers import AMD, HOST, MAGIC, SOURCES, SPIR, ours, repeat, sections
from harness import SharedFolder, run

SEEDS = range(int(os.environ.get("OFFPACK_DIFFERENTIAL_SEEDS", "25")))
TYPES = ["i", "ii", "cui", "hipi", "d", "s", "ll", "bc", "gch", "ast"] + ["o"] * 8
# A bundle takes one spelling from each of some rows. So no two entries compete for a request, which the
# originals decide by the order of a hash table.
LLVM_DEVICES = [
    [f"hip-{AMD}--gfx906", f"hipv4-{AMD}--gfx906", f"hip-{AMD}-unknown-gfx906:xnack-", f"openmp-{AMD}--gfx906"],
    [f"hip-{AMD}--gfx90a:sramecc-:xnack+", f"hip-{AMD}--gfx90a:xnack+:sramecc-", f"hip-{AMD}--gfx90a:xnack+"],
    [f"hipv4-{AMD}--gfx11-generic"], [f"hip-{AMD}--gfx1100"], ["hip-spirv64----generic"],
    ["openmp-nvptx64-nvidia-cuda--sm_70", "openmp-nvptx64-nvidia-cuda-unknown-sm_70"],
    ["openmp-powerpc64le-ibm-linux-gnu", "openmp-powerpc64le-ibm-linux-gnu-", "openmp-powerpc64le-unknown-linux-gnu"],
]
DPCPP_DEVICES = [
    [SPIR, "sycl-spir64", "sycl-spir64-unknown", f"{SPIR}-sycldevice"], ["openmp-spir64"],
    ["sycl-spir64_x86_64-unknown-unknown", "sycl-spir64_x86_64-unknown-unknown-sycldevice"],
    ["sycl-spir64_gen-unknown-unknown-pvc", "sycl-spir64_gen-unknown-unknown--pvc"],
    ["sycl-spir64_gen-unknown-unknown-acm_g10"], ["sycl-spir64_gen-unknown-unknown"],
    ["sycl-nvptx64-nvidia-cuda-sm_50", "sycl-nvptx64-nvidia-cuda--sm_50"], [f"sycl-{AMD}-gfx90a"],
]
MISTAKES = ["-frobnicate", "stray", "-input=missing", "-output=extra", "-list", "-type=zip", "-check-input-archive",
            "-bundle-align=many", "-compress=perhaps", f"-targets={HOST}", f"-targets=cuda-{AMD}--gfx900",
            "-targets=hip-vax-dec-vms-gnu", "-inputs=in0", "-type"]
SHT_SYMTAB, SHT_STRTAB = 2, 3


def structure(data):
    """What must agree in an output. llvm-objcopy builds the symbol and string tables of an object anew."""
    if data.startswith(b"\x7fELF"):
        return [part for part in sections(data) if part[1] not in (SHT_SYMTAB, SHT_STRTAB)]
    return data


class Differential(SharedFolder):
    env = {}

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("cc", "-c", SOURCES / "hip_runtime.c", "-o", cls.shared / "host.o")
        cls.host = (cls.shared / "host.o").read_bytes()

    def compare(self, tools, arguments):
        """Runs both tools in copies of the folder, which then gets the files that the original wrote."""
        results = []
        for number, tool in enumerate(tools):
            folder = shutil.copytree(self.dir, self.shared / str(number))
            done = run(tool, *arguments, cwd=folder, status=None, env=self.env)
            files = {path.name: path.read_bytes() for path in folder.iterdir()}
            results.append((done, files))
            shutil.rmtree(folder)
        (mine, my_files), (theirs, their_files) = results
        story = f"{arguments}\nours: {mine.stderr}\ntheirs: {theirs.stderr}"
        self.assertEqual(mine.returncode, theirs.returncode, story)
        if theirs.returncode:
            self.assertIn("error: ", mine.stderr)
            return False
        self.assertEqual(sorted(mine.stdout.splitlines()), sorted(theirs.stdout.splitlines()), story)
        self.assertEqual(sorted(my_files), sorted(their_files), story)
        for name, content in their_files.items():
            self.assertTrue(structure(my_files[name]) == structure(content), f"{name} differs: {story}")
            self.write(name, content)
        return True

    def for_each_seed(self, scenario):
        succeeded = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                for path in self.dir.iterdir():
                    path.unlink()
                succeeded += scenario(random.Random(seed))
        self.assertGreater(succeeded, len(SEEDS) // 4, "too few command lines were valid")

    def spell(self, rng, arguments):
        """One of the many ways to write the arguments, now and then with a mistake."""
        words = []
        for argument in arguments:
            argument = rng.choice(["", "-"]) + argument
            words += argument.split("=", 1) if rng.random() < 0.3 else [argument]
        if rng.random() < 0.15:
            words.append(rng.choice(MISTAKES))
        if rng.random() < 0.2:
            quote = rng.choice(["'", '"', ""])
            self.write("arguments", rng.choice([" ", "\n", "\r\n"]).join(quote + word + quote for word in words))
            return ["@arguments"]
        return words


class BundlerTests:
    def targets(self, rng, rows):
        chosen = [rng.choice(row) for row in rows] + [HOST] * (rng.random() < 0.85)
        return rng.sample(chosen, len(chosen))

    def files(self, rng, option, names):
        return [f"-{option}s={','.join(names)}"] if rng.random() < 0.2 else repeat(option, names)

    def bundle(self, rng, kind, rows, output, elf):
        targets = self.targets(rng, rows)
        for number, target in enumerate(targets):
            content = rng.randbytes(rng.choice([0, 2, 7, 300, 5000]))
            content = content and b"?" + content  # or it may start, by chance, like some object format
            self.write(f"in{number}", self.host if elf and target == HOST else content)
        flags = [f"-bundle-align={rng.choice([1, 3, 8, 4096])}"] * rng.randrange(2)
        return self.compare(self.tools, self.spell(rng, [
            f"-type={kind}", f"-targets={','.join(targets)}", f"-output={output}", *flags,
            *self.files(rng, "input", [f"in{number}" for number in range(len(targets))])]))

    def unbundle(self, rng, kind, targets, name):
        flags = [flag for flag in ("-allow-missing-bundles", "-hip-openmp-compatible") if rng.random() < 0.6]
        return self.compare(self.tools, self.spell(rng, [
            f"-type={kind}", "-unbundle", f"-targets={','.join(targets)}", f"-input={name}", *flags,
            *self.files(rng, "output", [f"out{number}" for number in range(len(targets))])]))

    def test_bundles(self):
        def scenario(rng):
            kind = rng.choice(TYPES)
            rows = rng.sample(self.devices, rng.randint(1, 4))
            if not self.bundle(rng, kind, rows, "fat", elf=kind == "o" and rng.random() < 0.7):
                return False
            name = rng.choice(["fat"] * 5 + ["in0"])
            self.compare(self.tools, self.spell(rng, [f"-type={kind}", "-list", f"-input={name}"]))
            wanted = rng.sample(rows, rng.randint(1, len(rows))) if rng.random() < 0.8 else rng.sample(self.devices, 2)
            return self.unbundle(rng, kind, self.targets(rng, wanted), name)
        self.for_each_seed(scenario)

    def test_archives(self):
        def scenario(rng):
            rows = rng.sample(self.devices, 2)
            members = [name for name in ("a.o", "long_member_name.obj")
                       if self.bundle(rng, "o", rows, name, elf=rng.random() < 0.7)]
            self.write("plain.o", self.host)
            self.sh("ar", rng.choice(["rc", "rcT"]), "lib.a", *members, "plain.o")
            return self.unbundle(rng, "a", [rng.choice(row) for row in rows], "lib.a")
        self.for_each_seed(scenario)


class LlvmBundler(BundlerTests, Differential):
    devices = LLVM_DEVICES

    def setUp(self):
        super().setUp()
        self.tools = ours("llvm"), peers.llvm(22, "clang-offload-bundler")

    def test_each_reads_the_others_compressed_bundles(self):
        self.write("device", MAGIC * 1000)
        common = ["-type=bc", f"-targets=hip-{AMD}--gfx906"]
        for version in "23":
            for writer, reader in (self.tools, reversed(self.tools)):
                self.sh(writer, *common, "-input=device", "-output=fat",
                        env={"OFFLOAD_BUNDLER_COMPRESS": "1", "COMPRESSED_BUNDLE_FORMAT_VERSION": version})
                self.assertEqual(self.read("fat")[:6], b"CCOB" + bytes([int(version), 0]))
                self.assertEqual(self.sh(reader, *common, "-unbundle", "-input=fat", "-output=-").stdout, MAGIC * 1000)


class DpcppBundler(BundlerTests, Differential):
    devices = DPCPP_DEVICES

    def setUp(self):
        super().setUp()
        self.env = peers.dpcpp_environment()
        self.tools = ours("dpcpp"), peers.dpcpp("bin/compiler/clang-offload-bundler")

    def test_planning_calls_and_single_members(self):
        def scenario(rng):
            rows = rng.sample(self.devices, 3)
            # Where members spell a target in two ways, Intel's -type=ao silently loses an image.
            stored = [[rng.choice(row)] for row in rows]
            members = [name for name in ("a.o", "b.o") if self.bundle(rng, "o", rng.sample(stored, 2), name, elf=True)]
            self.write("plain.o", self.host)
            self.sh("ar", "rc", "lib.a", *members, "plain.o")
            self.compare(self.tools, ["-type=ao", "-list", "-input=lib.a"])
            for kind, name in [("ao", "lib.a"), *[("o", member) for member in members]]:
                check = [f"-type={kind}", "-check-section", f"-input={name}", f"-targets={rng.choice(rows[0])}"]
                self.assertEqual(*[self.sh(tool, *check, status=None, env=self.env).returncode for tool in self.tools])
            return self.unbundle(rng, "ao", [rng.choice(rows[0])], "lib.a")
        self.for_each_seed(scenario)


class OffloadBinary(Differential):
    def image(self, rng, number):
        name = f"in{number}{rng.choice(['.o', '.bc', '.cubin', '.fatbin', '.s', '.so', '.ptx', ''])}"
        self.write(name, rng.choice([self.bitcode, *[rng.randbytes(size) for size in (1, 8, 13, 4000)]]))
        triple, processor = rng.choice([(AMD, "gfx90a:xnack+"), (AMD, "gfx1400"), ("nvptx64-nvidia-cuda", "sm_80"),
                                        ("x86_64-pc-linux-gnu", ""), ("x86_64-pc-linux-gnu", "generic")])
        pairs = [f"file={name}", f"triple={triple}", *[f"arch={processor}"] * (rng.random() < 0.9),
                 *[f"kind={rng.choice(['openmp', 'cuda', 'hip', 'other'])}"] * (rng.random() < 0.9),
                 *["feature=+xnack"] * rng.randrange(3)]
        return "-image=" + ",".join(rng.sample(pairs, len(pairs)))

    def check(self, version, name):
        tools = ours("llvm", name), peers.llvm(version, name)
        self.bitcode = self.sh(peers.llvm(19, "llvm-as"), SOURCES / "symbols.ll", "-o", "-", text=False).stdout

        def scenario(rng):
            images = [self.image(rng, number) for number in range(rng.randint(0, 3))]
            if not self.compare(tools, self.spell(rng, ["-o=fat.bin", *images])):
                return False
            wanted = rng.choice(["kind=hip", "kind=cuda", f"triple={AMD}", "arch=sm_80", "arch=gfx90a"])
            return self.compare(tools, ["fat.bin", *rng.choice([
                [f"--image={wanted}"], [f"--image={wanted},file=out"], ["--archive", f"--image={wanted},file=out.a"]])])
        self.for_each_seed(scenario)

    def test_llvm_22(self):
        self.check(22, "llvm-offload-binary")

    def test_llvm_19(self):
        self.check(19, "clang-offload-packager")
