"""cudnn_parts.py [DEVICE]: has cuDNN check its parts, then trains for one step on the device."""

import sys

from common import check_cudnn_parts, mapped, tell
from train import training_step

status = check_cudnn_parts()
tell(status=status, base=mapped("libcudnn_graph") or mapped("libcudnn_ops_infer"))
for device in sys.argv[1:]:
    training_step(device, batch=2)()
# The sub-libraries that a step needs depend on the release, so the step may succeed.
sys.exit(1 if status else 0)
