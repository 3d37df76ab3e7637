"""The CUDA example on a GPU of compute capability 9.0."""
import harness
import peers


class CudaExample(harness.TestCase):
    def example(self, *targets, status):
        done = self.sh(harness.ROOT / "docs/examples/cuda/run.sh", harness.BUILD, *targets, status=None,
                       env={"NVCC": str(peers.cuda())})
        if done.returncode == 77:
            self.skipTest(done.stderr.strip())
        if "device sm_" in done.stdout + done.stderr and "device sm_90" not in done.stdout + done.stderr:
            self.skipTest("the GPU is not sm_90")
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assert_runs(self, targets, image):
        self.assertEqual(self.example(*targets, status=0).stdout,
                         f"device sm_90 gets the {image}\nsaxpy: 1024 of 1024 results are right\n")

    def test_exact_cubin(self):
        self.assert_runs(["sm_80", "sm_90", "sm_100"], "sm_90 cubin")

    def test_ptx_when_no_cubin_fits(self):
        self.assert_runs(["sm_80", "sm_100", "compute_80"], "compute_80 ptx")

    def test_the_more_specific_cubin(self):
        self.assert_runs(["sm_90", "sm_90a", "compute_90"], "sm_90a cubin")

    def test_no_image(self):
        self.assertIn("no image of kernel 'saxpy' for device sm_90; available targets: sm_100, sm_80\n",
                      self.example("sm_80", "sm_100", status=1).stderr)
