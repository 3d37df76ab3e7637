"""Small files that claim too much, under a cap of 256 MiB and one CPU-second; and the limits' options."""
import resource
import struct

import foreign
from c_libraries import xxh3_64
from foreign import hip_bundle
from harness import OFFPACK, noise
from host_files import HostFileTest
from linked import ptx
from samples import archive

# A sanitizer reserves terabytes of addresses, so there its own option is the cap.
SANITIZED = b"san_init" in OFFPACK.read_bytes()
HUGE = 1 << 40
MANY = (1 << 32) - 1
BUNDLE = hip_bundle("gfx90a", b"image")


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))


def put(data, offset, layout, *values):
    changed = bytearray(data)
    struct.pack_into(f"<{layout}", changed, offset, *values)
    return bytes(changed)


def seal(native):
    """Repairs a native container's checksums."""
    native = put(native, 40, "Q", xxh3_64(native[64:64 + struct.unpack_from("<Q", native, 32)[0]]))
    return put(native, 56, "Q", xxh3_64(native[:56]))


def zstd_frame(data, window_log):
    """One raw block, in a frame that asks for that window and states no size."""
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


def zstd_ccob(plain, stream):
    return put(foreign.ccob(plain, 2)[:24], 6, "HI", 1, 24 + len(stream)) + stream


class LimitCase(HostFileTest):
    def capped(self, *arguments, **options):
        return self.offpack(*arguments, preexec_fn=cap, env={"ASAN_OPTIONS": "max_allocation_size_mb=256"}, **options)

    def made(self, name, *options):
        self.offpack("bundle", "-o", name, *options, *(self.write(sm, ptx(sm) + "\n" * 5000) for sm in ("sm_80", "sm_90")))
        return self.read(name)


class Claims(LimitCase):
    def refused(self, **files):
        for name, (content, reason) in files.items():
            self.write(name, content)
            for command in (["verify"], ["convert", "-o", "out"], ["prune", "-o", "out", "--device=sm_90"]):
                with self.subTest(name, command=command[0]):
                    self.assertRegex(self.capped(*command, name, status=2).stderr, reason)
                    self.assertFalse((self.dir / "out").exists())

    def test_native(self):
        good = self.made("good")
        image = 64 + struct.unpack_from("<I", good, 76)[0]
        self.refused(total=(seal(put(good, 24, "Q", HUGE)), "cut short"),
                     index=(seal(put(good, 32, "Q", HUGE)), "index ends past"),
                     images=(seal(put(good, 80, "I", MANY)), "does not fit"),
                     kernels=(seal(put(good, image + 72, "I", MANY)), "does not fit"),
                     size=(seal(put(good, image + 16, "Q", HUGE)), "max_image_size"),
                     expansion=(seal(put(good, image + 16, "Q", 1 << 30)), "max_expansion"))

    def test_clang(self):
        compressed = foreign.ccob(BUNDLE, 3)
        self.refused(count=(put(BUNDLE, 24, "Q", HUGE), "cut short"),
                     size=(put(BUNDLE, 40, "Q", HUGE), "cut short"),
                     name=(put(BUNDLE, 48, "Q", HUGE), "cut short"),
                     total=(put(compressed, 8, "Q", HUGE), "cut short"),
                     plain=(put(compressed, 16, "Q", HUGE), "max_image_size"),
                     expansion=(put(foreign.ccob(BUNDLE, 1), 8, "I", MANY), "max_expansion"),
                     inner=(foreign.ccob(put(BUNDLE, 24, "Q", HUGE), 2), "cut short"),
                     window=(zstd_ccob(BUNDLE, zstd_frame(BUNDLE, 30)), "too much memory"))

    def test_offload_binary(self):
        good = foreign.offload_binary([(1, 1, {"triple": "nvptx64-nvidia-cuda", "arch": "sm_80"}, b"image")], 2)
        self.refused(total=(put(good, 8, "Q", HUGE), "cut short"), entries=(put(good, 24, "Q", HUGE), "past"),
                     strings=(put(good, 48, "Q", HUGE), "past"), size=(put(good, 64, "Q", HUGE), "cut short"))

    def test_fatbin(self):
        good = foreign.fatbin(foreign.fatbin_entry(foreign.FATBIN_PTX, 80, ptx("sm_80").encode(), lz4=True))
        self.refused(total=(put(good, 8, "Q", HUGE), "cut short"), stored=(put(good, 24, "Q", HUGE), "cut short"),
                     size=(put(good, 72, "Q", HUGE), "max_image_size"), expansion=(put(good, 72, "Q", 1 << 30), "max_expansion"))

    def test_syclbin(self):
        empty = (b"IBYS" + struct.pack("<I", 1)).ljust(256, b"\0")
        self.refused(modules=(put(empty, 8, "3I", MANY, MANY, MANY), "cut short"), size=(put(empty, 24, "2Q", HUGE, HUGE), "cut short"))

    def test_host_files(self):
        good = self.read(self.object_with("good.o", {".hip_fatbin,a": BUNDLE}))
        table = struct.unpack_from("<Q", good, 40)[0]
        large = self.read(self.object_with("large.o", {".hip_fatbin,a": BUNDLE * 3000}))
        headers = large[struct.unpack_from("<Q", large, 40)[0]:]
        nested = BUNDLE
        for _ in range(50):
            nested = archive((b"inner/", nested))
        self.refused(sections=(put(put(good, 60, "H", 0), table + 32, "Q", HUGE), "past the end"),
                     section=(put(good, table + 64 + 32, "Q", HUGE), "past the end"),
                     overlap=(put(large + headers * 1000, 60, "H", len(headers) // 64 * 1000), "overlap one another"),
                     member=(put(archive((b"a/", BUNDLE)), 56, "10s", b"9999999999"), "past|cut short"),
                     nesting=(nested, "max_nesting"),
                     loop=(b"!<thin>\n" + archive((b"loop/", b""))[8:] * 100, "thin archive"))


class Streams(LimitCase):
    def test_listing_accepts_the_zstd_streams_that_loading_does(self):
        plain = hip_bundle("gfx90a", noise(20_000))
        for stream in (zstd_frame(plain[:30], 17) + zstd_frame(plain[30:], 17), zstd_frame(plain, 28)):
            self.assertEqual(self.images(self.write("in", zstd_ccob(plain, stream))), [noise(20_000)])


class Options(LimitCase):
    def test_each_limit_can_be_lowered_and_raised(self):
        size = len(ptx("sm_80")) + 5000
        for name in ("native", "clang", "cuda"):
            self.write("nested", archive((b"a/", archive((b"b/", self.made(name, f"--format={name}", "--compress=zstd"))))))
            for limit, low, enough in (("max_images", 1, 3), ("max_image_size", size - 1, 4 * size),
                                       ("max_expansion", 2, 1000), ("max_nesting", 1, 2)):
                with self.subTest(name, limit=limit):
                    refusal = self.offpack("verify", "nested", f"--limit={limit}={low}", status=2).stderr
                    self.assertIn(f"over the limit {limit}={low}", refusal)
                    self.assertIn("--limit", refusal)
                    self.offpack("verify", "nested", f"--limit={limit}={enough}")

    def test_a_limit_can_go_above_its_default(self):
        nested = BUNDLE
        for _ in range(5):
            nested = archive((b"inner/", nested))
        self.offpack("verify", self.write("nested", nested), status=2)
        self.offpack("verify", "nested", "--limit=max_nesting=5")
