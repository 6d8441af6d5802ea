# Fit the models of test_against_r.py with lme4, lmerTest and ordinal, and write their figures.
# Run it through `python tests/stats/mixed/test_against_r.py`, which makes the data.
suppressMessages({ library(lmerTest); library(ordinal); library(jsonlite) })
options(warn = 2)  # a fit that R doubts is no reference
paths <- commandArgs(trailingOnly = TRUE)  # the data, the models, and the file to write
data <- read.csv(paths[1], stringsAsFactors = TRUE)
data$level <- factor(data$level, ordered = TRUE)

# At its default tolPwrss, glmer finds the modes too roughly to be a reference in the fourth digit.
figures <- function(model) {
  formula <- as.formula(model$formula)
  nodes <- if (startsWith(model$method, "AGQ")) as.integer(substring(model$method, 4)) else 1
  fit <- switch(model$family,
    gaussian = lmer(formula, data, REML = model$method == "REML", control = lmerControl("bobyqa")),
    binomial = glmer(formula, data, binomial, glmerControl("bobyqa", tolPwrss = 1e-14), nAGQ = nodes),
    cumulative = clmm(formula, data, nAGQ = nodes)
  )
  table <- coef(summary(fit))
  fixed <- data.frame(term = rownames(table), estimate = table[, 1], se = table[, 2],
                      p = table[, ncol(table)], row.names = NULL)
  if (model$family == "gaussian") fixed$df_satterthwaite <- table[, "df"]
  is_lme4 <- model$family != "cumulative"
  parts <- VarCorr(fit)
  varcomp <- if (is_lme4) as.data.frame(parts)[1:4] else
    data.frame(grp = names(parts), var1 = "(Intercept)", var2 = NA, vcov = sapply(parts, c), row.names = NULL)
  varcomp$grp <- sub("[.][0-9]+$", "", varcomp$grp)  # lme4 numbers the parts of a `||` term
  c(model, list(fixed = fixed, varcomp = varcomp, loglik = c(logLik(fit)),
                singular = is_lme4 && isSingular(fit)))
}

versions <- sapply(c("base", "lme4", "lmerTest", "ordinal"), function(name) format(packageVersion(name)))
found <- list(versions = as.list(versions), sum_of_y = sum(data$y), fits = lapply(read_json(paths[2]), figures))
write_json(found, paths[3], auto_unbox = TRUE, digits = I(9), na = "null", pretty = 1)
