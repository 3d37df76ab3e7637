"""Ten times the input may cost twelve times the time."""
import inputs
from checks import unpacks_to
from harness import OFFPACK
from jobs_bundler import our_bundler, take_from_archive
from jobs_library import many_kernels
from measure import Contender, Row, Target, job

SLICE = 8192


def growth_row(title, contender_for, amount):
    small = contender_for(amount // 10)
    small.name = "a tenth"
    return Row(f"Growth: {title}", [contender_for(amount)], baseline=small, target=Target(cost=12))


@inputs.kept
def slices(folder, count, size):
    """Pieces from the middle of the seven large images, which resemble each other as those do."""
    images = [path.read_bytes() for path in inputs.big_images().values()]
    for number in range(count):
        row, column = divmod(number, len(images))
        start = (min(map(len, images)) - (count // len(images)) * size) // 2 + row * size
        (folder / str(number)).write_bytes(images[column][start:start + size])


def bundle_slices(count, size):
    paths = [slices(count, size) / str(number) for number in range(count)]
    arguments = inputs.WORK / f"slices-{count}-{size}.arguments"
    arguments.write_text("".join(f"'{path}' --target gfx90a --kernel k{path.name}\n" for path in paths))
    return Contender("offpack", [[OFFPACK, "bundle", "-o", "out", "--no-infer", f"@{arguments}"]], unpacks_to(paths))


def bundle_kernels(count):
    return Contender("offpack", [[OFFPACK, "bundle", "-o", "out", f"@{many_kernels(count)}/arguments"]],
                     lambda folder: sum(len(image["kernels"]) for image in inputs.listing(folder / "out", "-k")) == count)


@job
def growth():
    yield growth_row("bundle 10,000 images of 8 kB, finding bases", lambda count: bundle_slices(count, SLICE), 10_000)
    yield growth_row("bundle 7 images of 12 MB, finding bases", lambda size: bundle_slices(7, size), 12_000_000)
    yield growth_row("bundle 100,000 kernel names", bundle_kernels, 100_000)
    yield growth_row("unbundle 20,000 archive members", lambda count: our_bundler(*take_from_archive(count)), 20_000)
