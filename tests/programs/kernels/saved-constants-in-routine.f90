module functional
  real :: scale
contains
  real function energy(x)
    !$acc routine seq
    real :: x, weights(2)
    real :: offset = 0.5
    data weights /1.0, 2.0/
    energy = weights(1) * x + offset
    energy = scale * energy ! expect: global-without-declare
  end function
end module
