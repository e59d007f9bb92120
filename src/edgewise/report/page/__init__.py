"""The report: one page of HTML that needs nothing else."""

import lazy_loader

# Views import this folder's light files for --help, so the writer loads on use.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"writing": ["write_report"]}
)
