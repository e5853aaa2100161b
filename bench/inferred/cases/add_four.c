// Four adjacent additions are not vectorised, because the stores might alias the loads.
void src(double *out, const double *a, const double *b) {
    out[0] = a[0] + b[0];
    out[1] = a[1] + b[1];
    out[2] = a[2] + b[2];
    out[3] = a[3] + b[3];
}

void tgt(double *out, const double *a, const double *b) {
    double s0 = a[0] + b[0], s1 = a[1] + b[1], s2 = a[2] + b[2], s3 = a[3] + b[3];
    out[0] = s0;
    out[1] = s1;
    out[2] = s2;
    out[3] = s3;
}
