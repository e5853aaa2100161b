//! A transpose by swaps is not turned into shuffles.

pub fn src(m: &mut [[f32; 4]; 4]) {
    for i in 0..4 {
        for j in 0..i {
            (m[i][j], m[j][i]) = (m[j][i], m[i][j]);
        }
    }
}

pub fn tgt(m: &mut [[f32; 4]; 4]) {
    let old = *m;
    *m = std::array::from_fn(|i| std::array::from_fn(|j| old[j][i]));
}
