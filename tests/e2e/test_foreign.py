"""Reading and converting other tools' containers, on samples that offpack did not write."""
import struct

import foreign
import harness
from foreign import FATBIN_CUBIN, FATBIN_LTO, FATBIN_PTX
from samples import archive

HOST = "host-x86_64-unknown-linux-gnu-"
AMD = "hipv4-amdgcn-amd-amdhsa--"
PTX = b".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry answer()\n{\nret;\n}\n"
CUBIN = foreign.elf(190, b"cubin" * 50)
SPIRV = b"\x03\x02\x23\x07" + struct.pack("<4I", 0x10000, 0, 1, 0)
HIP = {HOST: b"", AMD + "gfx906": foreign.elf(224, b"a" * 300), AMD + "gfx90a:xnack+": foreign.elf(224, b"b" * 99)}
FATBIN = foreign.fatbin(
    foreign.fatbin_entry(FATBIN_CUBIN, 90, CUBIN, flags=0x100013), foreign.fatbin_entry(FATBIN_PTX, 80, PTX),
    foreign.fatbin_entry(FATBIN_LTO, 75, harness.noise(61), flags=0x10011, lz4=True, key=77))


class ForeignCase(harness.TestCase):
    def listed(self, content, *fields):
        rows = self.dump(self.write("in", content))
        return [tuple(row[field] for field in fields) if len(fields) > 1 else row[fields[0]] for row in rows]

    def image(self, content, index):
        return self.offpack("unbundle", self.write("in", content), "--index", index, "-o", "-", text=False).stdout

    def convert(self, content, *options):
        """Gives the new bytes, and leaves the warnings in self.warnings."""
        self.warnings = self.offpack("convert", self.write("in", content), "-o", "out", *options).stderr
        return self.read("out")

    def refusal(self, content, *options, status=2):
        message = self.offpack("convert", self.write("in", content), "-o", "refused", *options, status=status).stderr
        self.assertFalse((self.dir / "refused").exists())
        return message


class Bundles(ForeignCase):
    def test_every_form_gives_the_same_images(self):
        plain = foreign.bundle(HIP, 4096)
        for content in [plain, *(foreign.ccob(plain, version) for version in (1, 2, 3))]:
            self.assertEqual(self.listed(content, "format", "kind", "type", "target")[1:],
                             [("clang", "hip", "hsaco", "gfx906"), ("clang", "hip", "hsaco", "gfx90a:xnack+")])
            self.assertEqual(self.image(content, 2), HIP[AMD + "gfx90a:xnack+"])

    def test_mixed_and_padded_bundles_are_all_found(self):
        plain = foreign.bundle(HIP)
        parts = [foreign.ccob(plain, 1), plain, foreign.ccob(plain, 2), foreign.ccob(plain, 3)]
        for alignment in (1, 4096):
            content = b"".join(foreign.pad(part, alignment) for part in parts)
            self.assertEqual(self.listed(content, "container"), sorted(3 * [0, 1, 2, 3]))

    def test_a_magic_in_a_payload_is_only_data(self):
        inner = b"x" + foreign.bundle(HIP) + b"CCOB"
        outer = foreign.bundle({AMD + "gfx906": inner})
        for content in (outer, foreign.ccob(outer, 2, level=0)):
            self.assertEqual(self.listed(2 * content, "size"), 2 * [len(inner)])

    def test_a_cut_names_the_entry_and_the_missing_bytes(self):
        self.assertRegex(self.refusal(foreign.bundle(HIP)[:-1]), r"entry 2 \(.*gfx90a:xnack\+\).*1 byte is missing")

    def test_a_flipped_bit_gives_an_error_and_no_file(self):
        for at in (17, -40):
            content = bytearray(foreign.ccob(foreign.bundle(HIP), 2))
            content[at] ^= 4
            self.offpack("unbundle", self.write("in", content), "--index", 1, "-o", "image", status=2)
            self.assertFalse((self.dir / "image").exists())

    def test_listing_decodes_only_the_start(self):
        content = bytearray(foreign.ccob(foreign.bundle({AMD + "gfx906": harness.noise(300000)}), 3))
        content[-1000:] = bytes(1000)
        self.assertEqual(self.listed(content, "size", "stored_size"), [(300000, None)])
        self.offpack("verify", "in", status=2)

    def test_a_table_longer_than_the_first_look(self):
        entries = {f"{AMD}gfx{n}": b"%d" % n for n in range(2000, 2500)}
        self.assertEqual(self.image(foreign.ccob(foreign.bundle(entries), 2), 499), b"2499")

    def test_newer_and_older_names_survive(self):
        content = foreign.bundle({AMD + "gfx1400": b"a", AMD + "gfx1401": b"b", "hip-amdgcn-amd-amdhsa-gfx803": b"c"})
        self.assertEqual(self.listed(content, "target"), ["gfx1400", "gfx1401", "gfx803"])
        self.assertEqual(self.convert(content, "--format", "clang"), content)

    def test_an_unknown_version_is_named(self):
        self.assertIn("version 4", self.refusal(foreign.ccob(foreign.bundle(HIP), 4)))

    def test_text_bundles_as_editors_save_them(self):
        entries = {HOST: b"int host;", "openmp-nvptx64-nvidia-cuda--sm_80": b"int device;", AMD + "gfx906": b""}
        for comment in (b"//", b"#", b";"):
            clean = foreign.text_bundle(entries, comment)
            for content in (clean.replace(b"\n", b"\r\n"), b"\n\n" + clean + b"\n", clean.strip(), foreign.ccob(clean, 2)):
                self.assertEqual(self.convert(content, "--format", "clang"), clean)
        self.assertIn("END line", self.refusal(clean[:-5]))


class CompressedTypes(ForeignCase):
    """An ID does not tell PTX from a cubin, and a compressed bundle hides the bytes that do."""

    def setUp(self):
        super().setUp()
        plain = foreign.bundle({"openmp-nvptx64-nvidia-cuda--sm_80": PTX, "openmp-nvptx64-nvidia-cuda--sm_90": CUBIN})
        self.write("plain", plain)
        self.write("packed", foreign.ccob(plain, 2))

    def test_a_later_device_gets_the_ptx(self):
        self.assertIn("JIT only: sm_80", self.offpack("select", "packed", "--device", "sm_100").stdout)

    def test_pruning_keeps_the_ptx(self):
        self.offpack("prune", "packed", "-o", "pruned", "--device", "sm_100")
        self.assertEqual(self.offpack("unbundle", "pruned", "-o", "-", text=False).stdout, PTX)

    def test_ptx_has_one_target_in_every_format(self):
        self.assertEqual(self.offpack("unbundle", "packed", "--target", "compute_80", "-o", "-", text=False).stdout, PTX)
        self.offpack("unbundle", "packed", "--target", "compute_90", "-o", "-", status=1)
        self.offpack("bundle", "-o", "native", self.write("k.ptx", PTX), "--kind", "openmp")
        self.offpack("convert", "native", "-o", "llvm", "--format", "llvm")
        self.offpack("diff", "native", "llvm")

    def test_compression_changes_no_answer(self):
        self.offpack("diff", "plain", "packed")
        self.offpack("unbundle", "packed", "-d", "parts")
        self.assertEqual(self.read("parts/0-sm_80.ptx"), PTX)
        self.offpack("wrap", "-o", "wrapped.o", "packed")
        self.assertEqual([row["type"] for row in self.dump("wrapped.o")], ["ptx", "cubin"])


class OffloadBinaries(ForeignCase):
    def test_those_of_one_module_are_audited_together(self):
        old, new = (foreign.offload_binary([(3, 1, {"triple": "nvptx64-nvidia-cuda", "arch": arch}, CUBIN)])
                    for arch in ("sm_80", "sm_90"))
        self.write("both", old + new)
        self.assertIn("sm_90: 1 native, 0 JIT only, 0 missing", self.offpack("select", "both", "--device", "sm_90").stdout)
        self.write("lib.a", archive((b"a.o/", old + new), (b"b.o/", old)))
        self.assertIn("sm_90: 1 native, 0 JIT only, 1 missing",
                      self.offpack("select", "lib.a", "--device", "sm_90", status=1).stdout)

    STRINGS = {"triple": "amdgcn-amd-amdhsa", "arch": "gfx90a:xnack+", "feature": "+xnack"}

    def test_both_numbers_for_hip(self):
        for number in (3, 4):
            content = foreign.offload_binary([(2, number, self.STRINGS, b"BC\xc0\xde")])
            self.assertEqual(self.listed(content, "format", "kind", "type", "target"),
                             [("llvm", "hip", "bitcode", "gfx90a:xnack+")])
            self.assertEqual(self.convert(content, "--format", "llvm")[34], number)
            self.assertEqual(self.convert(content, "--format", "llvm", "--hip-kind", 7 - number)[34], 7 - number)

    def test_version_2_and_nesting(self):
        inner = foreign.offload_binary([(0, 0, {"own": "1"}, SPIRV)])
        content = foreign.offload_binary([(1, 1, {"triple": "spirv64-intel"}, 2 * inner), (2, 4, self.STRINGS, b"x")], 2)
        self.assertEqual(self.listed(content, "container", "kind", "type"),
                         [(0, "openmp", "spirv"), (0, "openmp", "spirv"), (0, "hip", "unknown")])
        self.assertEqual(self.listed(self.convert(content, "--format", "llvm"), "container"), [0, 0, 0])
        self.assertIn("nesting is dropped", self.warnings)
        version_1 = self.convert(content, "--format", "llvm", "--format-version", 1)
        self.assertEqual(self.listed(version_1, "container"), [0, 1, 2])

    def test_nesting_is_limited(self):
        content = b"x"
        for _ in range(8):
            content = foreign.offload_binary([(1, 1, {}, content)])
        self.assertIn("nest", self.refusal(content))

    def test_syclbin_version_2(self):
        module = b"[SYCL/kernel names]\nadd=1|1\n[SYCL/device requirements]\naspects=2|gAAAAAAAAAgBAAAA\n"
        own = b"[SYCLBIN/ir module metadata]\ntype=1|0\n"
        code = struct.pack("<Q", len(own)) + own + SPIRV
        content = foreign.offload_binary([
            (6, 8, {"role": "global_metadata"}, b"[SYCLBIN/global metadata]\nstate=1|0\n"),
            (6, 8, {"role": "ir", "am_index": "0", "triple": "spir64-unknown-unknown"}, code),
            (6, 8, {"role": "am_metadata", "am_index": "0"}, module)], 2)
        [row] = self.dump("--kernels", self.write("in", content))
        self.assertEqual([row[key] for key in ("format", "target", "kernels", "requires")],
                         ["syclbin", "spir64", ["add"], ["fp64"]])
        self.assertEqual(self.image(content, 0), SPIRV)


class Fatbins(ForeignCase):
    def test_entries(self):
        self.assertEqual(self.listed(FATBIN, "type", "target"),
                         [("cubin", "sm_90a"), ("ptx", "compute_80"), ("ltoir", "lto_75")])

    def test_ptx_comes_out_the_same_from_every_codec(self):
        lz4 = foreign.fatbin(foreign.fatbin_entry(FATBIN_PTX, 80, PTX, lz4=True))
        zstd = self.convert(lz4, "--format", "cuda", "--compress", "zstd")
        for content in (lz4, zstd, self.convert(lz4, "--format", "cuda"), self.convert(zstd)):
            self.assertEqual(self.image(content, 0), PTX)

    def test_a_cut_names_the_entry(self):
        self.assertRegex(self.refusal(FATBIN[:-3]), "entry 2.*3 bytes are missing")


class Convert(ForeignCase):
    def test_a_trip_through_native_loses_nothing(self):
        samples = [("clang", foreign.bundle(HIP, alignment)) for alignment in (1, 16, 100, 4096)]
        samples.append(("clang", foreign.text_bundle({HOST: b"a", "hip-amdgcn-amd-amdhsa-gfx906": b"b"}, b";")))
        for name, content in [*samples, ("cuda", FATBIN)]:
            self.assertEqual(self.convert(self.convert(content), "--format", name), content)

    def test_a_trip_through_zstd_loses_nothing(self):
        for name, content in (("clang", foreign.bundle(HIP, 64)), ("cuda", FATBIN)):
            compressed = self.convert(content, "--format", name, "--compress", "zstd")
            self.assertLess(len(compressed), len(content))
            self.assertEqual(self.convert(compressed, "--format", name), content)
            self.assertEqual(self.warnings, "")

    def test_many_containers_stay_many(self):
        for name in ("native", "clang"):
            content = self.convert(3 * foreign.bundle(HIP), "--format", name, "--compress", "zlib")
            self.assertEqual(self.listed(content, "format", "container"), [(name, n // 3) for n in range(9)])

    def test_native_gains_kernels(self):
        self.assertEqual(self.listed(self.convert(FATBIN), "format")[0], "native")
        self.offpack("select", "out", "--device", "sm_80", "--kernel", "answer")
        self.assertIn(b"answer", self.read("out")[:self.read("out").index(b"\x28\xb5\x2f\xfd")])

    def test_losses_are_named_once(self):
        self.write("k.ptx", PTX)
        self.write("host.o", foreign.elf(62))
        self.offpack("bundle", "-o", "k", "--host", "host.o", "k.ptx", "--kind", "openmp", "--requires", "fp64",
                     "--set", "own=1", "--set", "other/key=2")
        kept = {"clang": {"host object", "kind openmp"}, "llvm": {"user/own", "kind openmp"}, "cuda": set()}
        for name in kept:
            self.convert(2 * self.read("k"), "--format", name)
            for part in ("kernel names", "fp64", "other/key", "user/own", "host object", "kind openmp"):
                self.assertEqual(self.warnings.count(part), int(part not in kept[name]), (name, part))

    def test_a_kind_that_ids_lack_leaves_the_target_intact(self):
        self.offpack("bundle", "-o", "k", self.write("k.bin", "code"), "--target", "gfx90a", "--kind", "mine")
        self.assertEqual(self.listed(self.convert(self.read("k"), "--format", "clang"), "kind", "target"), [("hip", "gfx90a")])
        self.assertIn("kind mine", self.warnings)

    def test_an_offload_binary_gets_a_kind_unless_it_was_read_without_one(self):
        self.write("k.bin", "code")
        kinds = {"sm_90": "cuda", "gfx90a": "hip", "intel_gpu_pvc": "sycl", "x86-64": "openmp"}
        self.offpack("bundle", "-o", "k", *(word for target in kinds for word in ("k.bin", "--target", target)))
        self.assertEqual(dict(self.listed(self.convert(self.read("k"), "--format", "llvm"), "target", "kind")), kinds)
        kindless = foreign.offload_binary([(3, 0, {"triple": "nvptx64-nvidia-cuda", "arch": "sm_90"}, CUBIN)])
        self.assertEqual(self.listed(self.convert(self.convert(kindless), "--format", "llvm"), "kind"), ["none"])

    def test_refusals(self):
        content = foreign.bundle(HIP)
        self.assertIn("gfx906", self.refusal(content, "--format", "cuda"))
        self.assertIn("cannot be compressed", self.refusal(content, "--format", "llvm", "--compress", "zstd"))
        self.assertIn("use zstd", self.refusal(FATBIN, "--format", "cuda", "--compress", "zlib"))
        self.assertIn("add --compress", self.refusal(content, "--format", "clang", "--format-version", 3))
        self.assertIn("1 to 3", self.refusal(content, "--format", "clang", "--compress", "zstd", "--format-version", 4))
        self.assertIn("did you mean 'clang'", self.refusal(content, "--format", "clnag"))
        self.assertIn("no device images", self.refusal(b"garbage", status=1))

    def test_the_output_may_be_the_input(self):
        self.offpack("convert", self.write("in", foreign.ccob(foreign.bundle(HIP), 3)), "-o", "in", "--format", "clang")
        self.assertEqual(self.read("in"), foreign.bundle(HIP))

    def test_threads_do_not_change_the_bytes(self):
        content = foreign.bundle({AMD + f"gfx90{n}": harness.noise(700000) + bytes([n]) for n in (0, 6, 8)})
        one, four = (self.convert(content, "--format", "clang", "--compress", "zstd", "-j", n) for n in (1, 4))
        self.assertEqual(one, four)
        self.assertEqual(self.convert(four, "--format", "clang"), content)
