"""The seven images of Debian's rocRAND through the native format."""
import peers
import spec_reader
from harness import TestCase


class RocRand(TestCase):
    def test_the_images_come_back_and_fit_in_1_6_mb(self):
        self.offpack("unbundle", peers.rocm_library("rocrand"), "-d", "in")
        paths = sorted((self.dir / "in").iterdir())
        self.offpack("bundle", "-j", 1, "-o", "one.ofp", *paths)
        self.offpack("bundle", "-j", 4, "-o", "four.ofp", *paths)
        self.assertEqual(self.read("one.ofp"), self.read("four.ofp"))
        container = spec_reader.Container(self.read("one.ofp"))
        self.assertLessEqual(container.size, 1.6e6)
        self.assertEqual([container.load(n) for n in range(7)], [path.read_bytes() for path in paths])
