"""Draw stepper.png: the meadow after two merges."""

from pathlib import Path

import rag_hier as rh
from rag_hier import criteria as cr

criterion = cr.ClassMismatch("classes") | cr.PoissonPoints(expected=2)
stepper = rh.teaching.Stepper(rh.data.meadow(), criterion)
stepper.step()
stepper.step()
stepper.plot()[0].figure.savefig(Path(__file__).with_suffix(".png"), dpi=80)
