program main
  use land
  use history, only: put => record, ledger
  implicit none
  call land_init()
  call land_step()
  call put(runoff)
  call put(snow) ! expect: stale-host-read
  call land_final()
  if (ledger /= 450.0d0) error stop 1
end program main
