# Results as ggplots. Python gives the numbers and the words; these draw its three shapes of chart.

autoplot.metatip_result <- function(object, kind = NULL, measure = NULL, ...) {
  chart <- call_python("plot_data", list(kind = kind, measure = measure), object)
  for (column in intersect(c("panel", "name", "group"), names(chart$data))) {
    chart$data[[column]] <- factor(chart$data[[column]], unique(chart$data[[column]]))
  }
  draw <- switch(chart$shape, curves = gg_curves, intervals = gg_intervals, bars = gg_bars)
  plot <- draw(chart)
  if (nlevels(chart$data$panel) > 1) {
    wrap <- ggplot2::label_wrap_gen(22)
    scales <- if (chart$shape == "curves") "free_y" else "fixed"
    plot <- plot + ggplot2::facet_wrap("panel", scales = scales, labeller = wrap)
  }
  plot
}

gg_curves <- function(chart) {
  mapping <- ggplot2::aes(.data[[chart$parameter]], .data$estimate, group = .data$run)
  plot <- ggplot2::ggplot(chart$data, mapping)
  if (nrow(chart$tips)) {
    chart$tips$panel <- factor(chart$tips$panel, levels(chart$data$panel))
    # I() gives the panel's own edges; -Inf has no place on a log axis.
    plot <- plot + ggplot2::geom_rect(
      ggplot2::aes(
        xmin = .data$start, xmax = .data$end, ymin = I(0), ymax = I(1), fill = "The conclusion tips"
      ),
      chart$tips,
      alpha = 0.35, inherit.aes = FALSE
    )
  }
  if (!is.null(chart$data$lower)) {
    plot <- plot +
      ggplot2::geom_ribbon(ggplot2::aes(ymin = .data$lower, ymax = .data$upper), alpha = 0.2)
  }
  searched <- range(chart$data[[chart$parameter]])
  ends <- Filter(function(x) x >= searched[1] && x <= searched[2], unlist(chart$plausible))
  if (length(ends)) {
    plot <- plot + ggplot2::geom_vline(xintercept = ends, linetype = "dotted") +
      ggplot2::labs(caption = paste0("Dotted: the ", chart$interval, " of ", chart$symbol, "."))
  }
  plot + ggplot2::geom_line(na.rm = TRUE) +
    null_line(ggplot2::geom_hline, ggplot2::aes(yintercept = .data$null), chart) +
    parameter_scale(chart) + measure_scale(ggplot2::scale_y_continuous, chart) +
    ggplot2::labs(x = chart$parameter_label, y = chart$label, fill = NULL) +
    ggplot2::theme(legend.position = "bottom")
}

gg_intervals <- function(chart) {
  mapping <- ggplot2::aes(.data$estimate, .data$name, xmin = .data$lower, xmax = .data$upper)
  groups <- if (nlevels(chart$data$group) > 1) ggplot2::aes(colour = .data$group)
  ggplot2::ggplot(chart$data, mapping) +
    null_line(ggplot2::geom_vline, ggplot2::aes(xintercept = .data$null), chart) +
    ggplot2::geom_pointrange(groups, size = 0.3, na.rm = TRUE) +
    measure_scale(ggplot2::scale_x_continuous, chart) + name_scale() +
    ggplot2::labs(x = chart$label, y = NULL, colour = NULL)
}

gg_bars <- function(chart) {
  ggplot2::ggplot(chart$data, ggplot2::aes(.data$share, .data$name, fill = .data$group)) +
    ggplot2::geom_col(position = ggplot2::position_stack(reverse = TRUE)) +
    measure_scale(ggplot2::scale_x_continuous, chart) + name_scale() +
    ggplot2::labs(x = chart$label, y = NULL, fill = NULL)
}

null_line <- function(geom, mapping, chart) {
  nulls <- unique(chart$data[!is.na(chart$data$null), c("panel", "null")])
  if (nrow(nulls)) geom(mapping, nulls, linetype = "dashed")
}

measure_scale <- function(scale, chart) {
  label <- function(x) {
    if (chart$percent) sprintf("%g%%", 100 * x) else sprintf("%g", x)
  }
  scale(transform = if (chart$log) "log10" else "identity", labels = label)
}

name_scale <- function() {
  wrap <- function(names) vapply(strwrap(names, 35, simplify = FALSE), paste, "", collapse = "\n")
  ggplot2::scale_y_discrete(limits = rev, labels = wrap)
}

parameter_scale <- function(chart) {
  ticks <- unlist(chart$fisher_ticks)
  if (length(ticks)) {
    implied <- unlist(chart$implied_labels)
    above <- ggplot2::waiver()
    if (length(implied)) above <- ggplot2::dup_axis(name = chart$implied, labels = implied)
    ggplot2::scale_x_continuous(
      transform = "atanh", breaks = ticks, labels = sprintf("%g", ticks), minor_breaks = NULL,
      sec.axis = above
    )
  }
}
