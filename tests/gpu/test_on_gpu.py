"""cudawhy on a real GPU, with only the standard library and the PyTorch of this Python.

Give it a GPU that nothing else uses: one test times it, and one takes all of its memory.
CUDAWHY_TEST_BUILD names the directory of the programs, and CUDAWHY_TEST_TRACES that of the traces.
"""

# ruff: noqa: PT009

import statistics
import sys
import time
import unittest
from pathlib import Path

import mixing
from gpu_harness import Harness, workload

CUDA_ERROR_NO_BINARY_FOR_GPU = 209
CUDNN_VERSION_MISMATCH = (14, 1002)  # in cuDNN 8, and in 9
ALLOWED_SLOWDOWN = 0.01
PAIRS_IN_A_ROUND = 6
ROUNDS = 3

harness = machine = None


def setUpModule():
    global harness, machine
    harness = Harness()
    unittest.addModuleCleanup(harness.close)
    machine = harness.survey()
    names = ", ".join(gpu["name"] for gpu in machine["gpus"])
    say("PyTorch {torch}, CUDA {cuda}, cuDNN {cudnn}".format(**machine) + f", on {names}")


def say(text):
    print(f"\n{text}", file=sys.stderr, flush=True)


class Healthy(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.traced = harness.trace("healthy", workload("compute", "cuda"))

    def assert_watched_and_clean(self, run):
        self.assertEqual(run.status, 0, run)
        # A shim that saw nothing would pass every other check.
        succeeded = {call["function"] for call in run.report["calls"] if not call["status"]}
        self.assertLessEqual({"cudnnCreate", "cublasCreate_v2"}, succeeded, run)
        outcome = run.report["verdict"], run.codes("cause"), run.codes("warning")
        self.assertEqual(outcome, ("clean", [], []), run)

    def test_there_is_no_cause(self):
        self.assert_watched_and_clean(self.traced)

    def test_results_are_identical(self):
        first, second = (harness.run(workload("compute", "cuda")).result for _ in range(2))
        self.assertEqual(first, second, "the results vary even without cudawhy")
        self.assertEqual(self.traced.result, first)

    def test_the_gpus_are_those_that_pytorch_sees(self):
        def identities(gpus):
            return [(gpu["index"], gpu["name"], gpu["compute_capability"]) for gpu in gpus]

        reported = self.traced.report["gpus"]
        self.assertEqual(identities(reported), identities(machine["gpus"]))
        for gpu in reported:
            if gpu["memory"] is not None:
                self.assertEqual(gpu["memory"], machine["gpus"][gpu["index"]]["memory"])

    def time_a_pair(self, traced_first):
        plain = None if traced_first else harness.run(workload("train"))
        traced = harness.trace("training", workload("train"))
        plain = plain or harness.run(workload("train"))
        return plain.result, traced

    def test_step_time_is_within_one_percent(self):
        # A GPU's clock drifts with its heat, so neighbouring runs are compared, in both orders.
        # Runs never overlap, which a GPU in exclusive mode would refuse.
        slowdowns = []
        say("ms a step, untraced and traced (of which queueing, where the shim's cost lies)")
        # Further rounds add to the sample: they average out noise, but not a true slowdown.
        for _ in range(ROUNDS):
            for number in range(PAIRS_IN_A_ROUND):
                plain, run = self.time_a_pair(traced_first=number % 2)
                slowdowns.append(run.result["step"] / plain["step"] - 1)
                times = [
                    f"{one['step'] * 1e3:8.3f} ({one['queueing'] * 1e3:.3f})"
                    for one in (plain, run.result)
                ]
                print(*times, f"{slowdowns[-1]:+7.2%}", file=sys.stderr, flush=True)
            slowdown = statistics.median(slowdowns)
            if slowdown <= ALLOWED_SLOWDOWN:
                break
        say(f"median slowdown of {len(slowdowns)} pairs: {slowdown:+.2%}")
        self.assertLessEqual(slowdown, ALLOWED_SLOWDOWN, "is something else using this GPU?")
        self.assert_watched_and_clean(run)


class Check(unittest.TestCase):
    def assert_passed(self, run, *names):
        self.assertEqual((run.status, run.report["ok"]), (0, True), run)
        rows = [(row["name"], row["outcome"]) for row in run.report["checks"]]
        self.assertEqual([name for name, outcome in rows if outcome == "failed"], [], run)
        for name in names:
            self.assertIn((name, "passed"), rows, run)

    def test_the_machine_passes(self):
        start = time.perf_counter()
        run = harness.ask("check", "--format", "json")
        say(f"cudawhy check took {time.perf_counter() - start:.2f} s")
        self.assert_passed(run, "driver", "GPU 0")

    def test_pytorch_passes(self):
        run = harness.ask(
            "check", "--python", sys.executable, "--require", "torch", "--format", "json"
        )
        self.assert_passed(run, "driver", "GPU 0", "PyTorch", "matmul", "convolution")

    def test_a_requirement_that_no_gpu_meets(self):
        run = harness.ask("check", "--require", "cc>=99", "--format", "json")
        outcome = run.status, run.report["ok"], run.codes("cause")
        self.assertEqual(outcome, (1, False, ["requirement-unmet"]), run)


class Faults(unittest.TestCase):
    """Each test first shows that the fault came about, so that a miss is known to be cudawhy's."""

    def assert_cause(self, run, code):
        self.assertNotEqual(run.status, 0, run)
        self.assertEqual(run.codes("cause"), [code], run)

    def test_hidden_devices(self):
        run = harness.trace("device-hidden", workload("compute", "cuda"), CUDA_VISIBLE_DEVICES="")
        self.assertIn("No CUDA GPUs are available", run.stderr)
        self.assert_cause(run, "device-hidden")

    def test_a_forked_child_calls_cuda(self):
        run = harness.trace("fork-after-init", workload("forked", "cublas"))
        self.assertNotEqual(run.result["status"], 0, f"cuBLAS worked after a fork{run}")
        self.assert_cause(run, "fork-after-init")

    def test_pytorch_refuses_a_forked_child(self):
        run = harness.trace("fork-after-init-refused", workload("forked", "pytorch"))
        self.assertIn("Cannot re-initialize CUDA in forked subprocess", run.stderr)
        self.assertEqual((run.status, run.codes("cause")), (1, []), run)
        self.assertIn("fork-after-init", run.codes("warning"), run)

    def test_exhausted_memory(self):
        if machine["shares_host_memory"]:
            self.skipTest("this GPU's memory is the host's: filling it would get processes killed")
        run = harness.trace("out-of-memory", workload("full_gpu"))
        self.assertNotEqual(run.result["status"], 0, f"cuBLAS worked on a full GPU{run}")
        self.assert_cause(run, "out-of-memory")

    def test_a_wrong_architecture(self):
        run = harness.trace("arch-unsupported", workload("foreign_kernel"))
        self.assertEqual(run.result["status"], CUDA_ERROR_NO_BINARY_FOR_GPU, run)
        self.assert_cause(run, "arch-unsupported")

    def test_a_mixed_cudnn(self):
        sound = harness.run(workload("cudnn_parts"))
        self.assertEqual(sound.result["status"], 0, f"cuDNN is a mix already{sound}")
        variables = mixing.stage(Path(sound.result["base"]), harness.folder / "stray")
        run = harness.trace("sublibrary-mismatch", workload("cudnn_parts", "cuda"), **variables)
        self.assertIn(run.result["status"], CUDNN_VERSION_MISMATCH, run)
        self.assert_cause(run, "sublibrary-mismatch")
