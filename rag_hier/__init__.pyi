# ruff: noqa: TID252
from . import criteria as criteria
from . import data as data
from . import features as features
from . import graph as graph
from . import hierarchy as hierarchy
from . import io as io
from . import learning as learning
from . import merging as merging
from . import metrics as metrics
from . import partition as partition
from . import pipelines as pipelines
from . import plot as plot
from . import stats as stats
from . import teaching as teaching
from . import watershed as watershed
from .criteria import criterion as criterion
from .criteria import union as union
from .graph import RegionGraph as RegionGraph
from .hierarchy import Dendrogram as Dendrogram
from .merging import agglomerate as agglomerate
from .merging import check_criterion as check_criterion
from .pipelines import Segmenter as Segmenter
from .pipelines import segment as segment

__version__: str
