from . import audit as audit
from . import preference as preference
from .findings import audit_report as audit_report
from .kinship import relatives as relatives
