subroutine f32_saxpy(a, x, y, out, n) bind(c)
  use iso_c_binding
  integer(c_size_t), value :: n
  real(c_float), value :: a
  real(c_float), intent(in) :: x(n), y(n)
  real(c_float), intent(out) :: out(n)
  out = a * x + y
end subroutine

real(c_double) function f64_dot(x, y, n) bind(c)
  use iso_c_binding
  integer(c_size_t), value :: n
  real(c_double), intent(in) :: x(n), y(n)
  f64_dot = dot_product(x, y)
end function
