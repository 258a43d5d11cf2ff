"""A fit, or a validation, as one page that needs no other file."""

from pathlib import Path

from quadc.identification.measurements.evidence import Evidence
from quadc.identification.measurements.flight import Flight
from quadc.identification.report import figures, wording
from quadc.report.pages import environment_for
from quadc.vehicle import Vehicle

_MOST_FIGURES = 12


def report_page(
    summary: wording.Summary, evidence: Evidence, vehicle: Vehicle, unfitted: Vehicle | None
) -> str:
    """Of many logs, those with the largest thrust residuals are drawn."""
    models = [vehicle, *filter(None, [unfitted])]
    misses = [-log["rms"].get("thrust", 0) for log in summary["logs"]]
    drawn = sorted(sorted(range(len(misses)), key=misses.__getitem__)[:_MOST_FIGURES])
    plots = [
        (
            wording.printable(part.log.source),
            figures.flight_figure(part, models, summary)
            if isinstance(part, Flight)
            else figures.stand_figure(part, models),
        )
        for part in (evidence.parts[index] for index in drawn)
    ]
    predicts = summary.get("position_error_m") or summary.get("body_rate_error_rad_s")
    template = environment_for(Path(__file__).parent / "templates").get_template("report.html")
    return template.render(
        summary=summary,
        wording=wording,
        plots=plots,
        horizons=figures.horizon_figure(summary, models) if predicts else None,
    )
