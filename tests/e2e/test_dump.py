"""dump, verify and diff."""
import json
import os
import pty
import subprocess

import foreign
from harness import OFFPACK, TestCase, noise
from samples import archive, flip

HOSTILE = b'../a"\\\x1b[2J\n\xc2\x9b\xff\xc3\xa9'


class WithContainer(TestCase):
    def setUp(self):
        super().setUp()
        self.write("a", noise(3000, 1))
        self.write("b", noise(1000, 2))
        self.write("host", b"host bytes")
        self.offpack("bundle", "-o", "k.ofp", "--compress", "none", "--host", "host",
                     "a", "--target", "sm_90a", "--kind", "cuda", "--kernel", "_Z4axpyPfi", "--kernel", "f",
                     "--kernel", "_ZTS4Fill",
                     "b", "--target", "gfx90a:xnack+", "--kind", "hip", "--requires", "fp64", "--sub-group-size", "32",
                     "--work-group-size", "8,4", "--set", "build/flags=-O2")


class Dump(WithContainer):
    def on_terminal(self, *arguments, **environment):
        reader, terminal = pty.openpty()
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        subprocess.run([OFFPACK, *arguments], cwd=self.dir, stdout=terminal, check=True,
                       env={**inherited, "TERM": "xterm", **environment})
        shown = os.read(reader, 65536)
        os.close(terminal)
        os.close(reader)
        return shown

    def test_json_fields(self):
        host, first, second = self.dump("k.ofp")
        self.assertEqual((host["kind"], host["index"], host["size"]), ("host", 0, 10))
        self.assertNotIn("kernels", first)
        expected = {"file": "k.ofp", "member": None, "container": 0, "index": 2, "format": "native", "kind": "hip",
                    "type": "unknown", "target": "gfx90a:xnack+", "size": 1000, "stored_size": 1000,
                    "requires": ["fp64"], "sub_group_size": 32, "work_group_size": [8, 4],
                    "properties": {"build": {"flags": "-O2"}}}
        self.assertEqual({key: second[key] for key in expected}, expected)

    def test_indexes_run_through_a_file_and_start_again_in_the_next(self):
        self.write("two.ofp", self.read("k.ofp") * 2)
        places = [(image["container"], image["index"]) for image in self.dump("two.ofp", "-", stdin=self.read("k.ofp"))]
        self.assertEqual(places, [(0, 0), (0, 1), (0, 2), (1, 3), (1, 4), (1, 5), (0, 0), (0, 1), (0, 2)])

    def test_text_is_aligned(self):
        lines = self.offpack("dump", "k.ofp").stdout.splitlines()
        self.assertEqual(lines[1:], [
            "  INDEX  KIND    TYPE     TARGET              SIZE  REQUIRES",
            "      0  host    unknown  unknown             10 B",
            "      1  cuda    unknown  sm_90a            3.0 kB",
            "      2  hip     unknown  gfx90a:xnack+     1.0 kB  fp64, sub-group 32, work-group 8x4",
            '         build/flags = "-O2"'])

    def test_colour_only_on_a_terminal(self):
        self.assertIn(b"\x1b[36msm_90a", self.on_terminal("dump", "k.ofp"))
        self.assertNotIn(b"\x1b", self.on_terminal("dump", "k.ofp", NO_COLOR="1"))
        self.assertNotIn(b"\x1b", self.on_terminal("dump", "--json", "k.ofp"))

    def test_kernels(self):
        _, listed, unlisted = self.dump("--kernels", "k.ofp")
        self.assertCountEqual(listed["kernels"], ["_Z4axpyPfi", "f", "_ZTS4Fill"])
        self.assertEqual((unlisted["kernels"], unlisted["kernels_known"]), ([], False))
        self.assertCountEqual(self.dump("--demangle", "k.ofp")[1]["kernels"], ["axpy(float*, int)", "f", "Fill"])
        self.assertIn("kernel axpy(float*, int)\n", self.offpack("dump", "--demangle", "k.ofp").stdout)

    def test_kernels_come_from_the_image_where_none_are_listed(self):
        ptx = b".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry scale()\n{\nret;\n}\n"
        self.write("k.bundle", foreign.bundle({b"openmp-nvptx64-nvidia-cuda--sm_80": ptx}))
        self.assertEqual(self.dump("--kernels", "k.bundle")[0]["kernels"], ["scale"])

    def test_binary_values_are_unambiguous_and_shown_decoded(self):
        name = b"SYCL/device requirements".hex()
        self.offpack("bundle", "-o", "p.ofp", "--no-infer", "a", "--target", "spir64", "--set", "s/text=7",
                     f"--set-raw=73:{b'number'.hex()}:1:07000000", f"--set-raw=73:{b'bytes'.hex()}:0:3700ff",
                     f"--set-raw={name}:{b'aspects'.hex()}:2:40000000000000000600000005000000")
        self.assertEqual(self.dump("p.ofp")[0]["properties"], {
            "s": {"text": "7", "number": 7, "bytes": {"hex": "3700ff"}},
            "SYCL/device requirements": {"aspects": {"bits": 64, "hex": "0600000005000000"}}})
        self.assertIn("SYCL/device requirements/aspects = [fp64, fp16]\n", self.offpack("dump", "p.ofp").stdout)

    def test_a_formats_own_fields_need_verbose(self):
        self.write("k.bundle", foreign.bundle({b"hipv4-amdgcn-amd-amdhsa-gfx90a": b"code"}))
        self.assertNotIn("hipv4", self.offpack("dump", "k.bundle").stdout)
        self.assertIn("ID hipv4-amdgcn-amd-amdhsa-gfx90a\n", self.offpack("dump", "--verbose", "k.bundle").stdout)

    def test_summary(self):
        self.assertEqual(self.offpack("dump", "--summary", "k.ofp", "k.ofp").stdout.splitlines(), [
            "TARGET         IMAGES    SIZE  STORED  SHARE",
            "sm_90a              2  6.0 kB  6.0 kB  75.0%  " + "#" * 30,
            "gfx90a:xnack+       2  2.0 kB  2.0 kB  25.0%  " + "#" * 10,
            "total               4  8.0 kB  8.0 kB"])
        self.assertEqual(self.dump("--summary", "k.ofp")[0],
                         {"target": "sm_90a", "images": 1, "size": 3000, "stored_size": 3000})

    def test_no_device_images(self):
        for content in (b"", noise(500)):
            self.write("nothing", content)
            for command in ("dump", "verify"):
                done = self.offpack(command, "nothing", status=1)
                self.assertEqual(done.stdout, "")
                self.assertIn("nothing: no device images", done.stderr)
        self.assertIn("nothing: no device images", self.offpack("dump", "nothing", "k.ofp").stderr)

    def test_deep(self):
        self.write("blob", noise(1001) + self.read("k.ofp") + noise(50))
        self.offpack("dump", "blob", status=1)
        self.assertEqual([image["offset"] for image in self.dump("--deep", "blob")], [1001] * 3)

    def test_trouble_leaves_the_rest_listed(self):
        good = self.read("k.ofp")
        self.write("three.ofp", good + flip(good, b"sm_90a") + good)
        done = self.offpack("dump", "--json", "missing", "three.ofp", status=2)
        self.assertEqual([json.loads(line)["container"] for line in done.stdout.splitlines()], [0, 0, 0, 2, 2, 2])
        self.assertRegex(done.stderr, r"missing.*\n.*three.ofp: .*container 1")
        self.assertNotIn("no device images", done.stderr)

    def test_hostile_names(self):
        self.offpack("bundle", "-o", "h.ofp", "a", "--target", "spir64", "--kernel", HOSTILE, "--set", b"s/\x1b=" + HOSTILE)
        name = b"lib\x1b\xff.a"
        self.write(os.fsdecode(name), archive((b'\x1b"\xff/', self.read("h.ofp")),
                                              (b"b/", foreign.bundle({b"hip-" + HOSTILE: b"code"}))))
        for command in (["dump", "--kernels"], ["dump", "--summary"], ["dump", "--json", "--demangle"], ["verify"],
                        ["diff", "k.ofp"], ["unbundle", "-o", "out", "--target", "sm_90"]):
            done = self.offpack(*command, name, text=False, status=None)
            self.assertIn(done.returncode, (0, 1), done.stderr)
            self.assertNotRegex(done.stdout.decode() + done.stderr, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        first, _ = self.dump("--kernels", name)
        self.assertEqual((first["file"], first["member"]), ("lib\x1b\ufffd.a", '\x1b"\ufffd'))
        self.assertEqual(first["kernels"], [HOSTILE.decode(errors="replace")])
        self.assertEqual(first["properties"], {"s": {"\x1b": {"hex": HOSTILE.hex()}}})


class Verify(WithContainer):
    def test_sound(self):
        self.assertEqual(self.offpack("verify", "k.ofp").stdout, "k.ofp: ok, 2 device images in 1 container, 4.0 kB\n")
        self.assertEqual(self.offpack("verify", "--quiet", "k.ofp").stdout, "")

    def test_says_when_no_hash_is_stored(self):
        self.write("k.bundle", foreign.bundle({b"hipv4-amdgcn-amd-amdhsa--gfx90a": b"code"}))
        self.assertIn("no hash is stored for 1 of them", self.offpack("verify", "k.bundle").stdout)

    def test_reports_every_damaged_image_in_order(self):
        images = [self.write(f"{n}.bin", noise(500_000, n)) for n in range(4)]
        self.offpack("bundle", "-o", "big.ofp", "--compress", "none",
                     *(word for n, image in enumerate(images) for word in (image, "--target", f"sm_8{n}")))
        self.write("big.ofp", flip(flip(self.read("big.ofp"), self.read("1.bin")), self.read("3.bin")))
        self.offpack("dump", "big.ofp")
        for threads in (1, 4):
            done = self.offpack("verify", "-j", threads, "big.ofp", "k.ofp", status=2)
            self.assertRegex(done.stderr, r"\A.*big.ofp.*image 1 \(sm_81\).*\n.*image 3 \(sm_83\).*\n\Z")
            self.assertRegex(done.stdout, r"\Ak.ofp: ok.*\n\Z")

    def test_every_command_names_the_damaged_image_alike(self):
        whole = self.read("k.ofp")
        self.write("two", whole + flip(whole, self.read("b")))
        place = f"two: container 1 at offset {len(whole):#x}: image 5 (gfx90a:xnack+) at offset " \
                f"{len(whole) + whole.index(self.read('b')):#x}: "
        for command in ("verify", "unbundle -d parts", "convert -o out", "convert -o out --format clang", "wrap -o out",
                        "prune -o out --device gfx90a", "diff k.ofp"):
            self.assertIn(place, self.offpack(*command.split(), "two", status=2).stderr, command)

    def test_a_shared_stream_is_reported_once(self):
        self.write("big", noise(300_000))
        self.offpack("bundle", "-o", "c.bundle", "--format", "clang", "--compress", "zstd",
                     "big", "--target", "gfx90a", "--kind", "hip", "b", "--target", "gfx942", "--kind", "hip")
        self.assertIsNone(self.dump("c.bundle")[-1]["stored_size"])
        self.offpack("verify", "c.bundle")
        self.write("c.bundle", flip(self.read("c.bundle"), self.read("big")[200_000:200_020]))
        self.assertEqual(len(self.offpack("verify", "c.bundle", status=2).stderr.splitlines()), 1)


class Diff(TestCase):
    def setUp(self):
        super().setUp()
        for n, name in enumerate("abc"):
            self.write(name, noise(100 * (n + 1), n))

    def bundle(self, name, arguments):
        self.offpack("bundle", "-o", name, *arguments.split())
        return self.read(name)

    def test_order_and_compression_do_not_count(self):
        self.bundle("old", "a --target sm_80 --kernel x --kernel y b --target sm_80")
        self.bundle("new", "--compress none b --target sm_80 a --target sm_80 --kernel y --kernel x")
        self.assertEqual(self.offpack("diff", "old", "new").stdout, "")

    def test_format_does_not_count(self):
        self.write("old", foreign.bundle({"host-x86_64-unknown-linux": b"", "hip-amdgcn-amd-amdhsa-gfx90a": self.read("a")}))
        self.bundle("new", "a --target gfx90a --kind hip")
        self.offpack("diff", "old", "new")

    def test_a_kind_that_a_format_forces_is_the_only_change(self):
        self.bundle("old", "a --target gfx90a")
        self.offpack("convert", "old", "-o", "new", "--format", "clang")
        self.assertEqual(self.offpack("diff", "old", "new", status=1).stdout.splitlines()[-3:],
                         ["    - kind none", "    + kind hip", "1 changed, 0 removed, 0 added, 0 the same"])

    def test_images_kernels_and_properties(self):
        self.bundle("old", "a --target spir64 --kind sycl --kernel _Z1fv --kernel same --set k=1 --set same=1 "
                           "b --target sm_70 --kind cuda c --target sm_80 --kind cuda")
        self.bundle("new", "c --target sm_80 --kind cuda b --target sm_90 --kind cuda "
                           "b --target spir64 --kind sycl --kernel same --kernel g --set k=2 --set same=1 --requires fp64")
        self.assertEqual(self.offpack("diff", "--demangle", "old", "new", status=1).stdout.splitlines(), [
            "~ image 0 -> 2: sycl unknown spir64",
            "    bytes differ: 100 B -> 200 B (+100 B)",
            "    - kernel f()",
            '    - property user/k = "1"',
            "    + kernel g",
            "    + requires fp64",
            '    + property user/k = "2"',
            "- image 1: cuda unknown sm_70, 200 B",
            "+ image 1: cuda unknown sm_90, 200 B",
            "1 changed, 1 removed, 1 added, 1 the same"])

    def test_a_new_container_does_not_shift_the_others(self):
        self.bundle("old", "a --target sm_80 --kernel kept")
        self.write("new", self.bundle("1", "b --target sm_80 --kernel fresh") + self.bundle("2", "c --target sm_80 --kernel kept"))
        shown = self.offpack("diff", "old", "new", status=1).stdout
        self.assertRegex(shown, r"\A~ image 0 -> 1: .*\n.*100 B -> 300 B.*\n\+ image 0: ")

    def test_values_that_differ_only_past_what_is_shown(self):
        self.bundle("old", f"a --target sm_80 --set-raw=73:6b:0:{'00' * 100}01")
        self.bundle("new", f"a --target sm_80 --set-raw=73:6b:0:{'00' * 100}02")
        self.assertIn("+ property s/k", self.offpack("diff", "old", "new", status=1).stdout)

    def test_damage_and_emptiness_are_not_sameness(self):
        self.write("bad", flip(self.bundle("old", "--compress none a --target sm_80"), self.read("a")))
        self.assertIn("image 0", self.offpack("diff", "old", "bad", status=2).stderr)
        self.assertIn("no device images", self.offpack("diff", "a", "b", status=1).stderr)
