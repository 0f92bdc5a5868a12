// The data that both arm-based programs take.
int<lower=1, upper=5> family; // see families.stan
int<lower=0, upper=1> approximate_risks;
int<lower=1> studies;
int<lower=2> treatments;
int<lower=studies> arms; // sorted by study, then by treatment
array[studies + 1] int<lower=1> first_arm; // ends with one past the last arm
array[arms] int<lower=1, upper=treatments> treatment;
vector[arms] y;
vector<lower=0>[arms] n;
array[treatments] int<lower=0, upper=1> bounded; // whether the data bound its mean on both sides
int<lower=1, upper=treatments> sds; // 1 if the treatments share an SD

int<lower=treatments> P; // coefficients: each treatment has one for each term
matrix[studies, P %/% treatments] terms;
vector[P] prior_mean;
matrix[P, P] prior_precision;
int<lower=1> settings; // values of the terms at which to report
matrix[settings, P %/% treatments] setting;
// With degrees of freedom above 0, each term's contrasts are multivariate t and not normal:
// those, the t's scale, and the SD that the contrasts have under prior_precision.
vector<lower=0>[3] heavy_effect;
