from . import making as making
from . import tables as tables
from .tables import study_report as study_report
