"""3 GiB of device code links under the default code model, and runs. Needs 7 GiB of scratch space."""
import peers
from harness import LIBOFFPACK
from wrapping import WrapCase

SIZE = 3 << 30


class Large(WrapCase):
    def test_three_gibibytes(self):
        with open(self.dir / "image", "wb") as image:
            image.write(b"start")
            image.seek(SIZE - 3)
            image.write(b"end")
        self.assertLess(self.peak_mib("wrap", "-o", "w.o", "image", "--target", "sm_90"), 16)
        for link in (["-fuse-ld=bfd"], ["-fuse-ld=lld", f"-B{peers.llvm(22, 'ld.lld').parent}"]):
            with self.subTest(link):
                self.sh("cc", *link, self.compiled("client.c"), "w.o", *LIBOFFPACK, "-o", "app")
                self.assertEqual(self.sh("./app").stdout, f"sm_90:{SIZE}:end .\n")
                self.assertEqual([image["size"] for image in self.dump("app")], [SIZE])
                (self.dir / "app").unlink()
