"""Every bundle of Debian's rocSPARSE through the native format."""
import filecmp
import itertools

import peers
from harness import TestCase


class RocSparse(TestCase):
    def test_each_bundle_comes_back_and_all_fit_in_140_mb(self):
        library = peers.rocm_library("rocsparse")
        self.offpack("unbundle", library, "-d", "in")
        images = [line for line in self.dump(library) if line["kind"] != "host"]
        files = sorted((self.dir / "in").iterdir(), key=lambda path: int(path.name.split("-")[0]))
        sizes = []
        for _, group in itertools.groupby(zip(images, files), key=lambda pair: pair[0]["container"]):
            paths = [path for _, path in group]
            self.offpack("bundle", "-o", "c.ofp", *paths)
            sizes.append((self.dir / "c.ofp").stat().st_size)
            for n, path in enumerate(paths):
                self.offpack("unbundle", "c.ofp", "--index", n, "-o", "back")
                self.assertTrue(filecmp.cmp(path, self.dir / "back", shallow=False))
        print(f"{sum(sizes) / 1e6:.1f} MB")
        self.assertEqual((len(sizes), len(files)), (111, 777))
        self.assertLessEqual(sum(sizes), 140e6)
