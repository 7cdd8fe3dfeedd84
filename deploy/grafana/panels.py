"""The kinds of panel, and the frame that both dashboards share."""

from typing import Any

from grafana_foundation_sdk.builders import common, dashboard, heatmap, prometheus, stat, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.heatmap import HeatmapColorMode
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = models.DataSourceRef(type_val="prometheus", uid="${source}")
TAG = "polar-stream"


def board(name: str, title: str) -> dashboard.Dashboard:
    link = dashboard.DashboardLink("polar-stream").type(models.DashboardLinkType.DASHBOARDS).tags([TAG]).keep_time(True)
    return (
        dashboard.Dashboard(f"polar-stream: {title}")
        .uid(f"polar-stream-{name}")
        .tags([TAG])
        .time("now-3h", "now")
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(link)
        .with_variable(dashboard.DatasourceVariable("source").label("Prometheus").type("prometheus"))
        .with_variable(variable("job", "Store", 'up{job=~"polar-stream.*"}'))
    )


def variable(label: str, title: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .label(title)
        .datasource(SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
    )


def figure(title: str, about: str, query: str, alarm: float | None = None) -> stat.Panel:
    """The present value, in red from `alarm` on."""
    steps = [models.Threshold(color="text"), *([models.Threshold(value=alarm, color="red")] if alarm else [])]
    return (
        _described(stat.Panel(), title, about)
        .with_target(_query("A", query).instant())
        .unit("short")
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .span(6)
        .height(4)
    )


def lines(title: str, about: str, queries: dict[str, str], unit: str = "short", log: bool = False) -> timeseries.Panel:
    """`queries` are by their legend."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(styles.LegendDisplayMode.LIST)
    panel = (
        _described(timeseries.Panel(), title, about)
        .targets(
            [_query(chr(65 + n), query).legend_format(name).range() for n, (name, query) in enumerate(queries.items())]
        )
        .unit(unit)
        .legend(legend.placement(styles.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI).sort(styles.SortOrder.DESCENDING))
        .show_points(styles.VisibilityMode.NEVER)
    )
    if log:
        return panel.scale_distribution(common.ScaleDistributionConfig().type(styles.ScaleDistribution.LOG).log(10))
    return panel.axis_soft_min(0)


def buckets(title: str, about: str, query: str) -> heatmap.Panel:
    """`query` gives a histogram's buckets, by `le`."""
    return (
        _described(heatmap.Panel(), title, about)
        .with_target(_query("A", query).format(PromQueryFormat.HEATMAP).legend_format("{{le}}").range())
        .calculate(False)
        .color(heatmap.HeatmapColorOptions().mode(HeatmapColorMode.SCHEME).scheme("Oranges").steps(64))
        .max_data_points(100)
    )


def _described(panel: Any, title: str, about: str) -> Any:
    return panel.title(title).description(about).datasource(SOURCE).span(12).height(8)


def _query(name: str, query: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id(name).expr(query).datasource(SOURCE)
