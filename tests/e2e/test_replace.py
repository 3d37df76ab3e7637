"""`replace` in containers, objects and linked files."""
import re

from foreign import FATBIN_CUBIN, fatbin, fatbin_entry
from harness import noise
from linked import IMAGE_SIZE, TARGETS, LinkedCase, bundle, cubin, noisy_bundle, ptx

# The second container's gfx906 image: each has a host entry and four images.
INDEX = 6


class Replace(LinkedCase):
    def replace(self, name, image, index=INDEX, **keywords):
        return self.offpack("replace", name, "-o", name, "--index", index, self.write("new", image), **keywords)

    def image(self, name, index=INDEX):
        return self.offpack("unbundle", name, "--index", index, "-o", "-", text=False).stdout

    def reference_listing(self, image):
        """What a program prints if it is built with the new image from the start."""
        images = {target: noise(IMAGE_SIZE, f"1 {target}") for target in TARGETS}
        self.assemble([noisy_bundle(0), bundle({**images, "gfx906": image}), noisy_bundle(2)])
        self.link("reference")
        return self.images("reference")

    def link_original(self):
        self.assemble([noisy_bundle(i) for i in range(3)])
        self.link("app")

    def test_a_native_container_keeps_properties_and_lists_the_new_kernels(self):
        self.offpack("bundle", "-o", "in", self.write("a.ptx", ptx("sm_80", "old")), "--set", "owner=me",
                     self.write("b", noise(100)), "--target", "gfx906")
        self.replace("in", ptx("sm_80", "patched"), 0)
        first = self.dump("--kernels", "in")[0]
        self.assertEqual((first["kernels"], first["properties"]), (["patched"], {"user": {"owner": "me"}}))
        self.assertEqual(self.image("in", 1), noise(100))
        self.assertIn("90", self.replace("in", ptx("sm_90"), 0, status=2).stderr)
        self.assertEqual(self.image("in", 0).decode(), ptx("sm_80", "patched"))

    def test_only_an_image_of_the_same_type_will_do(self):
        for kind, codec in (("native", "zstd"), ("clang", "zstd"), ("llvm", "none"), ("cuda", "none")):
            self.offpack("bundle", "-o", "in", "--format", kind, "--compress", codec, self.write("a", cubin(80)))
            index, original = self.dump("in")[-1]["index"], self.read("in")
            for image, message in ((b"", "is empty"), (b"junk", "type unknown"), (ptx("sm_80"), "type ptx"),
                                   (fatbin(fatbin_entry(FATBIN_CUBIN, 80, cubin(80))), "type fatbin")):
                with self.subTest(kind=kind, message=message):
                    self.assertIn(message, self.replace("in", image, index, status=2).stderr)
                    self.assertEqual(self.read("in"), original)

    def test_a_fatbin_forgets_only_what_it_noted_of_the_old_image(self):
        debug_flags = 0x13
        kept = fatbin_entry(FATBIN_CUBIN, 90, cubin(90), debug_flags)
        self.write("in", fatbin(fatbin_entry(FATBIN_CUBIN, 80, cubin(80), debug_flags), kept))
        self.replace("in", cubin(80) + bytes(8), 0)
        self.assertEqual(self.read("in"), fatbin(fatbin_entry(FATBIN_CUBIN, 80, cubin(80) + bytes(8)), kept))

    def test_an_object_grows(self):
        image = noise(5 * IMAGE_SIZE)
        expected = self.reference_listing(image)
        self.sh("cc", "-c", self.assemble([noisy_bundle(i) for i in range(3)]))
        self.replace("device.o", image)
        self.link("app", device="device.o")
        self.assertEqual(self.images("app"), expected)

    def test_a_program_runs_the_new_image(self):
        for image in (noise(100), noise(IMAGE_SIZE + 500)):
            expected = self.reference_listing(image)
            self.link_original()
            self.assertEqual(self.replace("app", image).stderr, "")
            self.assertEqual(self.images("app"), expected)

    def test_a_larger_image_is_compressed_to_fit(self):
        self.link_original()
        image = noise(1000) * 200
        self.assertIn("now compressed", self.replace("app", image).stderr)
        self.assertEqual(self.image("app"), image)
        self.assertEqual(self.image("app", INDEX + 5), noise(IMAGE_SIZE, "2 gfx906"))

    def test_the_error_says_by_how_much_it_cannot_fit(self):
        self.link_original()
        original = self.read("app")
        message = self.replace("app", noise(3 * IMAGE_SIZE), status=2).stderr
        self.assertEqual(self.read("app"), original)
        excess = int(re.search(r"too large by (\d+) bytes.*even compressed", message)[1])
        self.replace("app", noise(3 * IMAGE_SIZE - excess + 4200), status=2)
        self.replace("app", noise(3 * IMAGE_SIZE - excess))

    def test_refusals(self):
        self.assemble([noisy_bundle(i) for i in range(2)], extra=".data\n.balign 8\n.quad bundle_1 + 5000")
        self.link("lib.so")
        original = self.read("lib.so")
        self.assertIn("no image has index 10", self.replace("lib.so", b"x", 10, status=1).stderr)
        self.assertIn("host", self.replace("lib.so", b"x", 0, status=2).stderr)
        self.assertIn("cannot be replaced safely", self.replace("lib.so", b"x", status=2).stderr)
        self.assertEqual(self.read("lib.so"), original)
