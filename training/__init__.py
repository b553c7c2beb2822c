"""Training for the models that Sluice ships. None of this is needed, or installed, to run it."""

import os

# Set before numpy loads: threads would sum in another order, and train another model.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
