"""faster-whisper runs on CTranslate2, whose wheel holds cuDNN's front library and no more of it."""

import pytest
from fixing import BASE, CUDA_12, assert_cause, assert_no_loader_finding, cure

WHISPER = [*BASE, "faster-whisper", "onnxruntime"]

# The sound is a tone, so the text is arbitrary, but the model must decode some.
TRANSCRIBES = """
import faster_whisper, numpy, os
model = faster_whisper.WhisperModel(os.environ['MODEL'], os.environ.get('DEVICE', 'cpu'))
tone = numpy.sin(numpy.arange(32000, dtype='float32') / 8)
segments, info = model.transcribe(
    tone, 'en', beam_size=1, temperature=0, max_new_tokens=8, no_speech_threshold=None
)
print(info.duration, any(segment.tokens for segment in segments))
"""
TRANSCRIBED = "2.0 True\n"

# Without a GPU, CTranslate2 stops before its first convolution, so this makes that one's first
# call, through the wheel's own front library. Releases from 4.6.3 on have none, and need no cuDNN.
CALLS_CUDNN = """
import ctranslate2, ctypes, pathlib
for front in pathlib.Path(ctranslate2.__file__).parents[1].glob('ctranslate2.libs/libcudnn*'):
    assert not ctypes.CDLL(front).cudnnCreateTensorDescriptor(ctypes.byref(ctypes.c_void_p()))
"""
USES_TORCH = "import torch; torch.backends.cudnn.version()\n"


@pytest.mark.parametrize(
    ("ctranslate2", "device"), [("ctranslate2", "auto"), ("ctranslate2-4.4", "cpu")]
)
def test_transcribing_on_the_cpu_needs_no_cudnn(machine, install, fetched, ctranslate2, device):
    env = install(*WHISPER, ctranslate2)
    run = machine.trace(env.python, "-c", TRANSCRIBES, MODEL=fetched("whisper-tiny"), DEVICE=device)
    assert (run.status, run.stdout) == (0, TRANSCRIBED)
    assert_no_loader_finding(run)


@pytest.fixture
def check_crash_and_cure(machine, fetched):
    def check(env, symptom, code, script=CALLS_CUDNN):
        script, model = script + TRANSCRIBES, fetched("whisper-tiny")
        run = machine.trace(env.python, "-c", script, MODEL=model)
        assert symptom in run.stderr
        cause = assert_cause(run, code, "crash")
        assert cure(machine, env, cause, script, MODEL=model).stdout == TRANSCRIBED

    return check


@pytest.mark.parametrize(
    ("sets", "code"),
    [
        (["cudnn-9.10"], "library-unreachable"),
        ([], "library-missing"),
        (["cudnn-8.9"], "major-mismatch"),
    ],
    ids=["unreachable", "missing", "only-8"],
)
def test_a_release_for_cudnn_9(install, check_crash_and_cure, sets, code):
    env = install(*WHISPER, *CUDA_12, "ctranslate2", *sets)
    check_crash_and_cure(env, "Unable to load any of {libcudnn_", code)


def test_a_release_for_cudnn_8_with_only_9(install, check_crash_and_cure):
    env = install(*WHISPER, *CUDA_12, "ctranslate2-4.4", "cudnn-9.10")
    check_crash_and_cure(env, "Could not load library libcudnn_ops_infer.so.8", "major-mismatch")


@pytest.mark.parametrize(
    "script", [USES_TORCH + CALLS_CUDNN, CALLS_CUDNN + USES_TORCH], ids=["before", "after"]
)
def test_torch_does_not_help_in_either_order(install, check_crash_and_cure, script):
    env = install(*WHISPER, *CUDA_12, "ctranslate2", "torch-cu12", "triton", "cudnn-9.10")
    check_crash_and_cure(env, "Unable to load any of {libcudnn_", "library-unreachable", script)


def test_the_fix_for_cudnn_8_leaves_torch_its_9(install, check_crash_and_cure):
    env = install(*WHISPER, *CUDA_12, "ctranslate2-4.4", "torch-cu12", "triton", "cudnn-9.10")
    symptom = "Could not load library libcudnn_ops_infer.so.8"
    check_crash_and_cure(env, symptom, "major-mismatch", USES_TORCH + CALLS_CUDNN)
