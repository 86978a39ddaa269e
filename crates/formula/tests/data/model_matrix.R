# Writes model_matrix.csv, a synthetic table, and model_matrix.tsv, R's design matrices for it.
# Usage: Rscript model_matrix.R [number of random formulas]
#
# Each line of the second file is a formula, then each column's name and its checksum,
# sum(sqrt(row) * value). The last two checksums are of the response and the offset.
random_formulas <- as.integer(c(commandArgs(TRUE), 40)[1])
invisible(Sys.setlocale("LC_COLLATE", "C"))
set.seed(1)
n <- 60
pick <- function(values) sample(values, n, replace = TRUE)
d <- data.frame(
  y = rpois(n, 4), x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 2), w = round(runif(n, 1, 3), 1),
  a = pick(c("lo", "hi")), b = pick(c("H", "L", "m")), c = pick(c("p q", "r")),
  flag = pick(c(TRUE, FALSE)), year = pick(c(5L, 65L, 100000L)), dose = pick(c(-0.5, 1e-4, 0.25)),
  `my var` = round(runif(n, 1, 2), 2), `my group` = pick(c("u", "v")), `2x` = pick(1:9),
  gap = replace(round(rnorm(n), 2), c(2, 7), NA), rare = replace(pick(c("s", "t")), 2, "only"),
  check.names = FALSE
)
write.csv(d, "model_matrix.csv", row.names = FALSE)

formulas <- c(
  "y ~ 1", "y ~ .", "y ~ b:x + .", "y ~ . - x - a", "y ~ (. - gap - rare):a", "y ~ x + z + x",
  "y ~ a * b", "y ~ b * a * x", "y ~ a:b", "y ~ a:b - 1", "y ~ 0 + a + b", "y ~ -1 + x + b + a",
  "y ~ x:a + b - 1", "y ~ 0 + x:a", "y ~ 0 + x + x:a", "y ~ 0 + x + x:a + a:b", "y ~ a + a:b",
  "y ~ x:b + a", "y ~ a:b + b:c", "y ~ a:x + a:b", "y ~ a * b - a", "y ~ a * b - b:a", "y ~ b:a + a + b",
  "y ~ a/b", "y ~ a/b/x", "y ~ (a + c)/(b + x)", "y ~ (a + b + x)^2", "y ~ (a + b + x + z)^3 - a:b",
  "y ~ (x + z)**2", "y ~ x^2", "y ~ (a + x):(b + z)", "y ~ x - 1 + 1", "y ~ x - 0", "y ~ x + 0",
  "y ~ x - (1 + z)", "y ~ x - (z - 1)", "y ~ x + -z", "y ~ +x", "y ~ (1 + x):a", "y ~ x - x + z + x:z",
  "y ~ flag", "y ~ 0 + flag + a", "y ~ flag * x", "y ~ factor(flag)", "y ~ factor(year)",
  "y ~ factor(dose)", "y ~ as.factor(year):x", "y ~ factor(b) + b", "y ~ gap + rare",
  "y ~ gap + factor(rare)", "y ~ gap + scale(x)", "y ~ scale(gap)", "y ~ scale(log(x)) * a",
  "y ~ `my var` * `my group`", "y ~ log(`my var`) + `2x` + `x`", "y ~ factor(`2x`)",
  "y ~ I(x^2) + I(x**3) + I(x/w) + I(x*w) + I(x-w) + I(-x)", "y ~ I(-x^2) + I(2^-z) + I(w^z^2)",
  "y ~ I((x+1)/(w-0.5)*2) + I(x/w/2) + I(x-w-z) + I(x- -z)",
  "y ~ I(x/1000) + I(x/100000) + I(x*1e-3) + I(x*.0001) + I(x*1.50) + I(x/123456) + I(x*0.00012)",
  "y ~ I(x*3.14159265358979312) + I(x/1e15) + I(x/1200000) + I(x*1E+2)",
  "y ~ log(x+1) + log2(x) + log10(x) + log1p(x) + exp(z) + sqrt(x) + abs(z)",
  "y ~ log(x,2) + log(x,base=10)", "y ~ I(x>5) + I(z<=0) + I(x>2&z<0|flag) + I(!flag)",
  "y ~ I(!x>5&flag)", "y ~ I(b=='H') + I(a!=\"lo\"):x", "y ~ I((x>5)*x) + I(flag+1) + I(flag==TRUE)",
  "y ~ I(b)", "y ~ factor(x>5)", "y ~ x + offset(log(w))", "y ~ offset(z) + a + offset(w) + offset(z)",
  "y ~ . + offset(log(w))", "log(y + 1) ~ .", "I(y/w) ~ .", "y/w - z ~ a", "`my var` ~ a", "scale(y) ~ x"
)
random_terms <- function(depth) {
  if (depth == 0) return(sample(c("a", "b", "flag", "x", "z", "log(w)"), 1))
  left <- random_terms(sample(depth, 1) - 1)
  right <- random_terms(depth - 1)
  form <- sample(c("%s + %s", "(%s + %s)", "%s:%s", "%s * %s", "%s/%s", "(%s + %s)^2", "(w + %s - %s)"), 1)
  sprintf(form, left, right)
}
for (i in seq_len(random_formulas)) {
  formulas <- c(formulas, paste0("y ~ ", random_terms(sample(2:3, 1)), sample(c("", " - 1"), 1)))
}

checksum <- function(values) sprintf("%.11g", sum(sqrt(seq_along(values)) * values))
describe <- function(text) {
  # R drops the rows that miss a subtracted column too, so such a column is taken out first.
  data <- if (grepl("- gap", text)) replace(d, "gap", 0) else d
  frame <- model.frame(as.formula(text), data, drop.unused.levels = TRUE)
  x <- model.matrix(attr(frame, "terms"), frame)
  columns <- rbind(colnames(x), apply(x, 2, checksum))
  paste(c(text, columns, checksum(model.response(frame)), checksum(model.offset(frame))), collapse = "\t")
}
writeLines(vapply(formulas, describe, ""), "model_matrix.tsv")
