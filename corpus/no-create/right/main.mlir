module attributes {dlti.dl_spec = #dlti.dl_spec<!llvm.ptr<270> = dense<32> : vector<4xi64>, !llvm.ptr<271> = dense<32> : vector<4xi64>, !llvm.ptr<272> = dense<64> : vector<4xi64>, i64 = dense<64> : vector<2xi64>, i128 = dense<128> : vector<2xi64>, f80 = dense<128> : vector<2xi64>, !llvm.ptr = dense<64> : vector<4xi64>, i1 = dense<8> : vector<2xi64>, i8 = dense<8> : vector<2xi64>, i16 = dense<16> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, f16 = dense<16> : vector<2xi64>, f64 = dense<64> : vector<2xi64>, f128 = dense<128> : vector<2xi64>, "dlti.endianness" = "little", "dlti.mangling_mode" = "e", "dlti.legal_int_widths" = array<i32: 8, 16, 32, 64>, "dlti.stack_alignment" = 128 : i64>, fir.defaultkind = "a1c4d8i4l4r4", fir.kindmap = "", llvm.data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", llvm.ident = "flang version 22.1.0 (https://github.com/conda-forge/flang-feedstock c13829f6943f7f330cb6719c733be2406034d81e)", llvm.target_triple = "x86_64-conda-linux-gnu"} {
  acc.private.recipe @privatization_ref_i32 : !fir.ref<i32> init {
  ^bb0(%arg0: !fir.ref<i32>):
    %0 = fir.alloca i32
    %1:2 = hlfir.declare %0 {uniq_name = "acc.private.init"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    acc.yield %1#0 : !fir.ref<i32>
  }
  func.func @_QMradiationPfluxes(%arg0: !fir.ref<!fir.array<?xf64>> {fir.bindc_name = "up"}, %arg1: !fir.ref<!fir.array<?xf64>> {fir.bindc_name = "jac"}, %arg2: !fir.ref<i32> {fir.bindc_name = "n"}, %arg3: !fir.logical<4> {fir.bindc_name = "want_jac"}) {
    %0 = fir.dummy_scope : !fir.dscope
    %1 = fir.alloca i32 {bindc_name = "i", uniq_name = "_QMradiationFfluxesEi"}
    %2:2 = hlfir.declare %1 {uniq_name = "_QMradiationFfluxesEi"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    %3:2 = hlfir.declare %arg2 dummy_scope %0 arg 3 {fortran_attrs = #fir.var_attrs<intent_in>, uniq_name = "_QMradiationFfluxesEn"} : (!fir.ref<i32>, !fir.dscope) -> (!fir.ref<i32>, !fir.ref<i32>)
    %4 = fir.alloca !fir.logical<4>
    fir.store %arg3 to %4 : !fir.ref<!fir.logical<4>>
    %5:2 = hlfir.declare %4 dummy_scope %0 arg 4 {fortran_attrs = #fir.var_attrs<value>, uniq_name = "_QMradiationFfluxesEwant_jac"} : (!fir.ref<!fir.logical<4>>, !fir.dscope) -> (!fir.ref<!fir.logical<4>>, !fir.ref<!fir.logical<4>>)
    %6 = fir.load %3#0 : !fir.ref<i32>
    %7 = fir.convert %6 : (i32) -> i64
    %8 = fir.convert %7 : (i64) -> index
    %c0 = arith.constant 0 : index
    %9 = arith.cmpi sgt, %8, %c0 : index
    %10 = arith.select %9, %8, %c0 : index
    %11 = fir.shape %10 : (index) -> !fir.shape<1>
    %12:2 = hlfir.declare %arg1(%11) dummy_scope %0 arg 2 {fortran_attrs = #fir.var_attrs<intent_inout>, uniq_name = "_QMradiationFfluxesEjac"} : (!fir.ref<!fir.array<?xf64>>, !fir.shape<1>, !fir.dscope) -> (!fir.box<!fir.array<?xf64>>, !fir.ref<!fir.array<?xf64>>)
    %13 = fir.load %3#0 : !fir.ref<i32>
    %14 = fir.convert %13 : (i32) -> i64
    %15 = fir.convert %14 : (i64) -> index
    %c0_0 = arith.constant 0 : index
    %16 = arith.cmpi sgt, %15, %c0_0 : index
    %17 = arith.select %16, %15, %c0_0 : index
    %18 = fir.shape %17 : (index) -> !fir.shape<1>
    %19:2 = hlfir.declare %arg0(%18) dummy_scope %0 arg 1 {fortran_attrs = #fir.var_attrs<intent_inout>, uniq_name = "_QMradiationFfluxesEup"} : (!fir.ref<!fir.array<?xf64>>, !fir.shape<1>, !fir.dscope) -> (!fir.box<!fir.array<?xf64>>, !fir.ref<!fir.array<?xf64>>)
    %20 = acc.present var(%19#0 : !fir.box<!fir.array<?xf64>>) -> !fir.box<!fir.array<?xf64>> {name = "up"}
    %21 = acc.nocreate var(%12#0 : !fir.box<!fir.array<?xf64>>) -> !fir.box<!fir.array<?xf64>> {name = "jac"}
    acc.parallel combined(loop) dataOperands(%20, %21 : !fir.box<!fir.array<?xf64>>, !fir.box<!fir.array<?xf64>>) {
      %22 = fir.box_addr %20 : (!fir.box<!fir.array<?xf64>>) -> !fir.ref<!fir.array<?xf64>>
      %23 = fir.dummy_scope : !fir.dscope
      %24:2 = hlfir.declare %22(%18) dummy_scope %23 arg 1 {fortran_attrs = #fir.var_attrs<intent_inout>, uniq_name = "_QMradiationFfluxesEup"} : (!fir.ref<!fir.array<?xf64>>, !fir.shape<1>, !fir.dscope) -> (!fir.box<!fir.array<?xf64>>, !fir.ref<!fir.array<?xf64>>)
      %25 = fir.box_addr %21 : (!fir.box<!fir.array<?xf64>>) -> !fir.ref<!fir.array<?xf64>>
      %26:2 = hlfir.declare %25(%11) dummy_scope %23 arg 2 {fortran_attrs = #fir.var_attrs<intent_inout>, uniq_name = "_QMradiationFfluxesEjac"} : (!fir.ref<!fir.array<?xf64>>, !fir.shape<1>, !fir.dscope) -> (!fir.box<!fir.array<?xf64>>, !fir.ref<!fir.array<?xf64>>)
      %c1_i32 = arith.constant 1 : i32
      %27 = fir.load %3#0 : !fir.ref<i32>
      %c1_i32_1 = arith.constant 1 : i32
      %28 = acc.private varPtr(%2#0 : !fir.ref<i32>) recipe(@privatization_ref_i32) -> !fir.ref<i32> {implicit = true, name = "i"}
      acc.loop combined(parallel) private(%28 : !fir.ref<i32>) control(%arg4 : i32) = (%c1_i32 : i32) to (%27 : i32)  step (%c1_i32_1 : i32) {
        %29:2 = hlfir.declare %28 {uniq_name = "_QMradiationFfluxesEi"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
        fir.store %arg4 to %29#0 : !fir.ref<i32>
        %30 = fir.load %29#0 : !fir.ref<i32>
        %31 = fir.convert %30 : (i32) -> i64
        %32 = hlfir.designate %24#0 (%31)  : (!fir.box<!fir.array<?xf64>>, i64) -> !fir.ref<f64>
        %33 = fir.load %32 : !fir.ref<f64>
        %34 = fir.load %29#0 : !fir.ref<i32>
        %35 = fir.convert %34 : (i32) -> f64
        %36 = arith.addf %33, %35 fastmath<contract> : f64
        %37 = fir.load %29#0 : !fir.ref<i32>
        %38 = fir.convert %37 : (i32) -> i64
        %39 = hlfir.designate %24#0 (%38)  : (!fir.box<!fir.array<?xf64>>, i64) -> !fir.ref<f64>
        hlfir.assign %36 to %39 : f64, !fir.ref<f64>
        %40 = fir.load %5#0 : !fir.ref<!fir.logical<4>>
        %41 = fir.convert %40 : (!fir.logical<4>) -> i1
        fir.if %41 {
          %cst = arith.constant 2.000000e+00 : f64
          %42 = fir.load %29#0 : !fir.ref<i32>
          %43 = fir.convert %42 : (i32) -> f64
          %44 = arith.mulf %cst, %43 fastmath<contract> : f64
          %45 = fir.load %29#0 : !fir.ref<i32>
          %46 = fir.convert %45 : (i32) -> i64
          %47 = hlfir.designate %26#0 (%46)  : (!fir.box<!fir.array<?xf64>>, i64) -> !fir.ref<f64>
          hlfir.assign %44 to %47 : f64, !fir.ref<f64>
        }
        acc.yield
      } attributes {inclusiveUpperbound = array<i1: true>, independent = [#acc.device_type<none>]}
      acc.yield
    }
    acc.delete accVar(%21 : !fir.box<!fir.array<?xf64>>) {dataClause = #acc<data_clause acc_no_create>, name = "jac"}
    acc.delete accVar(%20 : !fir.box<!fir.array<?xf64>>) {dataClause = #acc<data_clause acc_present>, name = "up"}
    return
  }
  func.func @_QQmain() attributes {fir.bindc_name = "MAIN"} {
    %0 = fir.alloca i32
    %1 = fir.dummy_scope : !fir.dscope
    %2 = fir.address_of(@_QFEjac) : !fir.ref<!fir.array<40xf64>>
    %c40 = arith.constant 40 : index
    %3 = fir.shape %c40 : (index) -> !fir.shape<1>
    %4:2 = hlfir.declare %2(%3) {uniq_name = "_QFEjac"} : (!fir.ref<!fir.array<40xf64>>, !fir.shape<1>) -> (!fir.ref<!fir.array<40xf64>>, !fir.ref<!fir.array<40xf64>>)
    %5 = fir.alloca i32 {bindc_name = "pass", uniq_name = "_QFEpass"}
    %6:2 = hlfir.declare %5 {uniq_name = "_QFEpass"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    %7 = fir.address_of(@_QFEup) : !fir.ref<!fir.array<40xf64>>
    %c40_0 = arith.constant 40 : index
    %8 = fir.shape %c40_0 : (index) -> !fir.shape<1>
    %9:2 = hlfir.declare %7(%8) {uniq_name = "_QFEup"} : (!fir.ref<!fir.array<40xf64>>, !fir.shape<1>) -> (!fir.ref<!fir.array<40xf64>>, !fir.ref<!fir.array<40xf64>>)
    %10 = fir.alloca !fir.logical<4> {bindc_name = "want", uniq_name = "_QFEwant"}
    %11:2 = hlfir.declare %10 {uniq_name = "_QFEwant"} : (!fir.ref<!fir.logical<4>>) -> (!fir.ref<!fir.logical<4>>, !fir.ref<!fir.logical<4>>)
    %cst = arith.constant 0.000000e+00 : f64
    hlfir.assign %cst to %9#0 : f64, !fir.ref<!fir.array<40xf64>>
    %cst_1 = arith.constant -1.000000e+00 : f64
    hlfir.assign %cst_1 to %4#0 : f64, !fir.ref<!fir.array<40xf64>>
    %12 = acc.copyin varPtr(%9#0 : !fir.ref<!fir.array<40xf64>>) -> !fir.ref<!fir.array<40xf64>> {dataClause = #acc<data_clause acc_copy>, name = "up"}
    acc.data dataOperands(%12 : !fir.ref<!fir.array<40xf64>>) {
      %c1_i32 = arith.constant 1 : i32
      %c2_i32_6 = arith.constant 2 : i32
      %c1_i32_7 = arith.constant 1 : i32
      %20 = arith.subi %c2_i32_6, %c1_i32 : i32
      %21 = arith.addi %20, %c1_i32_7 : i32
      %22 = arith.divsi %21, %c1_i32_7 : i32
      fir.store %22 to %0 : !fir.ref<i32>
      fir.store %c1_i32 to %6#0 : !fir.ref<i32>
      cf.br ^bb1
    ^bb1:  // 2 preds: ^bb0, ^bb4
      %23 = fir.load %0 : !fir.ref<i32>
      %c0_i32 = arith.constant 0 : i32
      %24 = arith.cmpi sgt, %23, %c0_i32 : i32
      cf.cond_br %24, ^bb2, ^bb5
    ^bb2:  // pred: ^bb1
      %25 = fir.load %6#0 : !fir.ref<i32>
      %c2_i32_8 = arith.constant 2 : i32
      %26 = arith.cmpi eq, %25, %c2_i32_8 : i32
      %27 = fir.convert %26 : (i1) -> !fir.logical<4>
      hlfir.assign %27 to %11#0 : !fir.logical<4>, !fir.ref<!fir.logical<4>>
      %28 = acc.create varPtr(%4#0 : !fir.ref<!fir.array<40xf64>>) -> !fir.ref<!fir.array<40xf64>> {dataClause = #acc<data_clause acc_copyout>, name = "jac"}
      %29 = fir.load %11#0 : !fir.ref<!fir.logical<4>>
      %30 = fir.convert %29 : (!fir.logical<4>) -> i1
      acc.data if(%30) dataOperands(%28 : !fir.ref<!fir.array<40xf64>>) {
        %c40_i32 = arith.constant 40 : i32
        %42 = fir.convert %9#0 : (!fir.ref<!fir.array<40xf64>>) -> !fir.ref<!fir.array<?xf64>>
        %43 = fir.convert %4#0 : (!fir.ref<!fir.array<40xf64>>) -> !fir.ref<!fir.array<?xf64>>
        %44:3 = hlfir.associate %c40_i32 {adapt.valuebyref} : (i32) -> (!fir.ref<i32>, !fir.ref<i32>, i1)
        %45 = fir.load %11#0 : !fir.ref<!fir.logical<4>>
        fir.call @_QMradiationPfluxes(%42, %43, %44#0, %45) fastmath<contract> : (!fir.ref<!fir.array<?xf64>>, !fir.ref<!fir.array<?xf64>>, !fir.ref<i32>, !fir.logical<4>) -> ()
        hlfir.end_associate %44#1, %44#2 : !fir.ref<i32>, i1
        acc.terminator
      }
      acc.copyout accPtr(%28 : !fir.ref<!fir.array<40xf64>>) to varPtr(%4#0 : !fir.ref<!fir.array<40xf64>>) {name = "jac"}
      %31 = fir.load %11#0 : !fir.ref<!fir.logical<4>>
      %true_9 = arith.constant true
      %32 = fir.convert %31 : (!fir.logical<4>) -> i1
      %33 = arith.xori %32, %true_9 : i1
      %c3 = arith.constant 3 : index
      %34 = hlfir.designate %4#0 (%c3)  : (!fir.ref<!fir.array<40xf64>>, index) -> !fir.ref<f64>
      %35 = fir.load %34 : !fir.ref<f64>
      %cst_10 = arith.constant -1.000000e+00 : f64
      %36 = arith.cmpf une, %35, %cst_10 fastmath<contract> : f64
      %37 = arith.andi %33, %36 : i1
      cf.cond_br %37, ^bb3, ^bb4
    ^bb3:  // pred: ^bb2
      %c1_i32_11 = arith.constant 1 : i32
      %true_12 = arith.constant true
      %false_13 = arith.constant false
      fir.call @_FortranAStopStatement(%c1_i32_11, %true_12, %false_13) fastmath<contract> : (i32, i1, i1) -> ()
      fir.unreachable
    ^bb4:  // pred: ^bb2
      %38 = fir.load %0 : !fir.ref<i32>
      %c1_i32_14 = arith.constant 1 : i32
      %39 = arith.subi %38, %c1_i32_14 : i32
      fir.store %39 to %0 : !fir.ref<i32>
      %40 = fir.load %6#0 : !fir.ref<i32>
      %c1_i32_15 = arith.constant 1 : i32
      %41 = arith.addi %40, %c1_i32_15 overflow<nsw> : i32
      fir.store %41 to %6#0 : !fir.ref<i32>
      cf.br ^bb1
    ^bb5:  // pred: ^bb1
      acc.terminator
    }
    acc.copyout accPtr(%12 : !fir.ref<!fir.array<40xf64>>) to varPtr(%9#0 : !fir.ref<!fir.array<40xf64>>) {dataClause = #acc<data_clause acc_copy>, name = "up"}
    %c40_2 = arith.constant 40 : index
    %13 = hlfir.designate %9#0 (%c40_2)  : (!fir.ref<!fir.array<40xf64>>, index) -> !fir.ref<f64>
    %14 = fir.load %13 : !fir.ref<f64>
    %cst_3 = arith.constant 8.000000e+01 : f64
    %15 = arith.cmpf une, %14, %cst_3 fastmath<contract> : f64
    %c40_4 = arith.constant 40 : index
    %16 = hlfir.designate %4#0 (%c40_4)  : (!fir.ref<!fir.array<40xf64>>, index) -> !fir.ref<f64>
    %17 = fir.load %16 : !fir.ref<f64>
    %cst_5 = arith.constant 8.000000e+01 : f64
    %18 = arith.cmpf une, %17, %cst_5 fastmath<contract> : f64
    %19 = arith.ori %15, %18 : i1
    cf.cond_br %19, ^bb1, ^bb2
  ^bb1:  // pred: ^bb0
    %c2_i32 = arith.constant 2 : i32
    %true = arith.constant true
    %false = arith.constant false
    fir.call @_FortranAStopStatement(%c2_i32, %true, %false) fastmath<contract> : (i32, i1, i1) -> ()
    fir.unreachable
  ^bb2:  // pred: ^bb0
    return
  }
  fir.global internal @_QFEjac : !fir.array<40xf64> {
    %0 = fir.zero_bits !fir.array<40xf64>
    fir.has_value %0 : !fir.array<40xf64>
  }
  fir.global internal @_QFEup : !fir.array<40xf64> {
    %0 = fir.zero_bits !fir.array<40xf64>
    fir.has_value %0 : !fir.array<40xf64>
  }
  func.func private @_FortranAStopStatement(i32, i1, i1) attributes {fir.runtime}
  func.func private @_FortranAProgramStart(i32, !llvm.ptr, !llvm.ptr, !llvm.ptr)
  func.func private @_FortranAProgramEndStatement()
  func.func @main(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32 {
    %0 = fir.zero_bits !fir.ref<tuple<i32, !fir.ref<!fir.array<0xtuple<!fir.ref<i8>, !fir.ref<i8>>>>>>
    fir.call @_FortranAProgramStart(%arg0, %arg1, %arg2, %0) fastmath<contract> : (i32, !llvm.ptr, !llvm.ptr, !fir.ref<tuple<i32, !fir.ref<!fir.array<0xtuple<!fir.ref<i8>, !fir.ref<i8>>>>>>) -> ()
    fir.call @_QQmain() fastmath<contract> : () -> ()
    fir.call @_FortranAProgramEndStatement() fastmath<contract> : () -> ()
    %c0_i32 = arith.constant 0 : i32
    return %c0_i32 : i32
  }
}
