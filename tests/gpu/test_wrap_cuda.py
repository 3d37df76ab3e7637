"""A CUDA program whose only registration is ours runs on an NVIDIA GPU.

The host objects need clang. For a GPU machine without it, run the class Prepare elsewhere, and take the
folder wrap-cuda of the build tree along.
"""
import peers
from harness import BUILD, TestCase, run
from wrapping import SOURCES

EXPECTED = "error 0, total 25, factor 2\nerror 0, total 170, factor 7\n"


def host_object(version):
    path = BUILD / "wrap-cuda" / f"host{version}.o"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        run(peers.llvm(version, "clang"), f"--cuda-path={peers.cuda().parents[1]}", "-nogpuinc", "-nogpulib", "--offload-arch=sm_80",
            "--offload-new-driver", "-fgpu-rdc", "--offload-host-only", "-fPIC", "-fno-exceptions", "-c", SOURCES / "launch.cu", "-o", path)
    return path


class Prepare(TestCase):
    def test_host_objects_register_nothing(self):
        for version in (19, 22):
            symbols = self.sh("nm", host_object(version)).stdout
            self.assertIn("cudaLaunchKernel", symbols)
            self.assertNotIn("__cudaRegister", symbols)


class Launch(TestCase):
    def test_kernels_and_variables(self):
        peers.program("nvidia-smi")
        folder = peers.cuda("lib64/libcudart.so").parent
        self.sh(peers.cuda(), "-arch=native", "-cubin", SOURCES / "launch.cu", "-o", "k.cubin")
        self.sh(peers.cuda(), "-arch=sm_80", "-ptx", SOURCES / "launch.cu", "-o", "k.ptx")
        self.sh(peers.cuda(), "-arch=native", "-fatbin", SOURCES / "launch.cu", "-o", "k.fatbin")
        self.offpack("bundle", "-o", "k.ofp", "k.cubin", "k.ptx")
        for version, *inputs in ((22, "k.cubin"), (19, "k.cubin"), (22, "k.ptx"), (22, "k.fatbin"), (22, "k.ofp"),
                                 (22, "k.cubin", "--compress=zstd"), (22, "k.cubin", "--large-threshold=1")):
            self.offpack("wrap", "-o", "w.o", "--runtime", "cuda", "--abi", version, *inputs)
            for library in ("-lcudart", "-lcudart_static"):
                with self.subTest(version=version, inputs=inputs, library=library):
                    self.sh("gcc", host_object(version), "w.o", f"-L{folder}", f"-Wl,-rpath,{folder}", library, "-lstdc++", "-o", "app")
                    self.assertEqual(self.sh("./app").stdout, EXPECTED)
