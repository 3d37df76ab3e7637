"""SPEC.md against offpack: an independent reader of what we write, and samples that our writer did not make."""
import json
import re
import struct
import zlib

import spec_reader
from c_libraries import xxh3_64, xxh3_128, zstd
from harness import FIXTURES, ROOT, TestCase, noise

PLAIN = noise(300)
IMAGES = [PLAIN, PLAIN[:200] + b"changed" + PLAIN[200:], b"text " * 40]
IMAGE_FIELDS = dict(offset="Q", stored_size="Q", size="Q", hash="16s", codec="I", base="I", flags="I", kind="I",
                    type="I", target="I", triple="I", first_kernel="I", kernels="I", first_aspect="I", aspects="I",
                    first_set="I", sets="I", sub_group_size="I", work_group_size="24s")


class Sample:
    """Three images: plain, zstd against the first, and zlib. A test changes a field, then asks for the bytes."""

    def __init__(self):
        self.heap = b""
        self.header = dict(version=1, required=0, optional=0, advice=0, total=2048, reserved=0)
        self.payloads = [PLAIN + b"\0", zstd("C", IMAGES[1], 1000, PLAIN), zlib.compress(IMAGES[2])]
        self.images = [dict.fromkeys(IMAGE_FIELDS, 0) for _ in IMAGES]
        for n, image in enumerate(self.images):
            image.update(offset=1408 + (0, 320, 448)[n], stored_size=len(self.payloads[n]) - (n == 0), size=len(IMAGES[n]),
                         hash=xxh3_128(IMAGES[n]), codec=n, base=int(n == 1), kind=self.blob(b"cuda"),
                         type=self.blob(b"cubin"), target=self.blob(b"sm_%d" % (75, 80, 90)[n]), triple=self.blob(b""),
                         work_group_size=b"")
        self.images[0].update(flags=1, first_kernel=0, kernels=1, first_aspect=1, aspects=1, sets=1)
        self.numbers = [0, self.blob(b"fp64"), 0, 1, 2]
        self.unlisted = [3, 2]
        self.sets = [self.blob(b"user"), 0, 1]
        self.properties = [self.blob(b"key"), 0, self.blob(b"value")]
        self.kernels = [self.blob(b"add"), 2, 1]
        self.slots = [1, 0] if xxh3_64(b"add") % 2 == 0 else [0, 1]
        self.image_tail = b""
        self.extra_tables = []
        self.rows = {}

    def blob(self, value):
        offset = len(self.heap)
        self.heap += struct.pack("<I", len(value)) + value + b"\0"
        return offset

    def index(self):
        def words(values):
            return struct.pack(f"<{len(values)}I", *values)
        images = b"".join(struct.pack("<" + "".join(IMAGE_FIELDS.values()), *image.values()) + self.image_tail
                          for image in self.images)
        tables = [(images, 120 + len(self.image_tail)), (words(self.sets), 12), (words(self.properties), 12),
                  (words(self.kernels), 12), (words(self.slots), 4), (words(self.numbers), 4), (self.heap, 1),
                  *self.extra_tables]
        directory, offset = words([self.rows.get("count", len(tables)), *self.unlisted]), 12 + 12 * len(tables)
        for n, (table, size) in enumerate(tables):
            directory += words(self.rows.get(n, [offset, len(table) // size, size]))
            offset += len(table)
        return directory + b"".join(table for table, _ in tables)

    def bytes(self):
        index, h = self.index(), self.header
        header = b"\x89OFPK\r\n\x1a" + struct.pack("<IIIIQQQQ", h["version"], h["required"], h["optional"], h["advice"],
                                                  h["total"], h.get("index_size", len(index)), xxh3_64(index), h["reserved"])
        data = header + struct.pack("<Q", xxh3_64(header)) + index
        for offset, payload in zip((1408, 1728, 1856), self.payloads):
            data = data.ljust(offset, b"\0") + payload
        return data.ljust(2048, b"\0")


def header(**fields):
    return lambda sample: sample.header.update(fields)


def image(n, **fields):
    return lambda sample: sample.images[n].update(fields)


def item(table, n, value):
    return lambda sample: getattr(sample, table).__setitem__(n, value)


def whole(name, value):
    return lambda sample: setattr(sample, name, value)


GOOD = {
    "as it is": header(),
    "unknown optional features": header(optional=0xFFFFFFFF),
    "unknown advice and reserved fields": header(advice=0xFFFFFFFF, reserved=1),
    "unknown image flags": image(1, flags=0xFFFFFFF0),
    "longer image records": whole("image_tail", b"later"),
    "a further table": whole("extra_tables", [(b"later", 5)]),
    "an unknown property type": item("properties", 1, 99),
}
TOO_NEW = {
    "version 2": header(version=2),
    "feature bit 5": header(required=1 << 5),
    "codec 7": image(2, codec=7),
}
DAMAGED = [
    ("smaller than its header", header(total=8)),
    ("are missing", header(total=2049)),
    ("index ends past", header(index_size=2**64 - 8)),
    ("lacks some", item("rows", "count", 6)),
    ("no room", item("rows", "count", 2**32 - 1)),
    ("table 0", item("rows", 0, [96, 3, 119])),
    ("table 0", item("rows", 0, [96, 2**32 - 1, 120])),
    ("table 5", item("rows", 5, [96, 1, 8])),
    ("outside the container", image(0, offset=64)),
    ("outside the container", image(1, offset=2**64 - 8, stored_size=16)),
    ("two sizes", image(0, size=299)),
    ("no alignment", image(0, offset=1409)),
    ("after the image is not zero", item("payloads", 0, PLAIN + b"x")),
    ("as its base", image(1, base=4)),
    ("as its base", image(1, base=2)),
    ("as its base", image(2, base=1)),
    ("match their hash", image(1, hash=b"wrong")),
    ("zstd", image(1, size=len(IMAGES[1]) + 1)),
    ("zlib", image(2, size=len(IMAGES[2]) - 1)),
    ("inside the heap", image(0, target=2**32 - 2)),
    ("inside the heap", lambda sample: setattr(sample, "heap", sample.heap[:-1] + b"x")),
    ("inside the heap", item("numbers", 1, 9999)),
    ("does not fit its table", image(0, first_set=2**32 - 1)),
    ("does not fit its table", image(1, sets=1)),
    ("kernel that does not exist", item("numbers", 0, 1)),
    ("kernel that does not exist", item("slots", 0, 2)),
    ("out of range", item("numbers", 2, 3)),
    ("out of order", item("numbers", 4, 1)),
    ("number of slots", whole("slots", [1, 0, 0])),
    ("suit its type", item("properties", 1, 1)),
    ("suit its type", item("properties", 1, 2)),
    ("max_image_size", image(1, size=2**60)),
    ("max_expansion", image(1, size=2**30)),
]


class Verdicts(TestCase):
    def sample(self, change):
        sample = Sample()
        change(sample)
        return self.write("sample.ofp", sample.bytes())

    def test_good_samples_give_their_images(self):
        for name, change in GOOD.items():
            with self.subTest(name):
                path = self.sample(change)
                for n, expected in enumerate(IMAGES):
                    self.assertEqual(self.offpack("unbundle", path, "--index", n, "-o", "-", text=False).stdout, expected)
                first = self.dump(path, "--kernels")[0]
                self.assertEqual((first["target"], first["kernels"], first["requires"], first["properties"]),
                                 ("sm_75", ["add"], ["fp64"], {"user": {"key": "value"}}))

    def test_too_new_samples_name_what_is_unknown(self):
        for words, change in TOO_NEW.items():
            with self.subTest(words):
                self.assertRegex(self.offpack("verify", self.sample(change), status=2).stderr, f"{words}.*upgrade")

    def test_a_too_new_container_is_stepped_over(self):
        self.write("both.ofp", self.sample(header(version=2)).read_bytes() + Sample().bytes())
        self.assertEqual([line["container"] for line in self.dump("both.ofp", status=2)], [1, 1, 1])

    def test_damaged_samples_name_the_cause(self):
        for n, (words, change) in enumerate(DAMAGED):
            with self.subTest(n=n, words=words):
                message = self.offpack("verify", self.sample(change), status=2).stderr
                self.assertIn(words, message)
                self.assertNotIn("upgrade", message)


class IndependentReader(TestCase):
    def test_it_reads_what_bundle_writes(self):
        base = noise(50000, 1)
        images = [b"host" * 50, base, base[:20000] + b"new" + base[20000:], b"ab" * 999, base, b""]
        for n, content in enumerate(images):
            self.write(str(n), content)
        for codec, number in ("none", 0), ("zstd", 1), ("zlib:9", 2):
            with self.subTest(codec):
                self.offpack("bundle", "-o", "c.ofp", "--compress", codec, "1", "--target", "sm_80", "--kernel", "a",
                             "--kernel", "b", "--host", "0", "2", "--target", "sm_90", "--kernel", "b", "--kind", "cuda",
                             "--requires", "fp64,mine", "--sub-group-size", 32, "--work-group-size", "8,4",
                             "--set", "SYCL/misc/k=v=w", "--set", "n=1", "3", "4", "5")
                container, again = spec_reader.containers(self.read("c.ofp") + bytes(7) + self.read("c.ofp"))
                self.assertEqual([again.load(n) for n in range(len(images))], images)
                self.assertEqual([container.images_of(name) for name in "abc"], [[1], [1, 2], []])
                self.assertEqual(container.unlisted, [0, 3, 4, 5])
                expected = dict(kind="cuda", target="sm_90", kernels=["b"], requires=["fp64", "mine"], sub_group_size=32,
                                work_group_size=(8, 4, 0), sets={"SYCL/misc": {"k": (0, b"v=w")}, "user": {"n": (0, b"1")}})
                self.assertEqual({key: container.images[2][key] for key in expected}, expected)
                self.assertEqual(container.images[0]["kind"], "host")
                self.assertEqual(container.images[3]["codec"], number)
                self.assertEqual(container.images[4]["offset"], container.images[1]["offset"])
                self.assertEqual(any(each["base"] for each in container.images), codec == "zstd")

    def test_the_worked_example_is_what_bundle_writes(self):
        spec = (ROOT / "SPEC.md").read_text()
        expected = bytearray(512)
        for offset, digits in re.findall(r"^([0-9a-f]{3})  ((?:[0-9a-f]{2} ?)+)", spec, re.M):
            row = bytes.fromhex(digits)
            expected[int(offset, 16):int(offset, 16) + len(row)] = row
        self.write("k.bin", "hello")
        self.offpack(*re.search(r"^offpack (bundle -o k.ofp .*)", spec, re.M)[1].split())
        self.assertEqual(self.read("k.ofp"), expected)


class ReleasedFiles(TestCase):
    """Files that a release wrote. They must open in every later one, so never regenerate them."""

    def test_each_lists_and_verifies_as_it_did(self):
        records = sorted((FIXTURES / "released").glob("*.json"))
        self.assertTrue(records)
        for record in records:
            with self.subTest(record.stem):
                self.offpack("verify", record.with_suffix(""))
                now = self.dump("--kernels", record.stem, cwd=record.parent)
                then = [json.loads(line) for line in record.read_text().splitlines()]
                self.assertEqual([{key: line[key] for key in old} for line, old in zip(now, then)], then)
                self.assertEqual(len(now), len(then))
