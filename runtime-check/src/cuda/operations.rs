//! What each function of the driver API does, read from its parameters.

use std::ffi::c_void;
use std::slice;
use std::sync::LazyLock;

use acclint_trace::{Route, Work};
use cudarc::cupti::sys::CUpti_driver_api_trace_cbid_enum::{self as Id, *};
use cudarc::cupti::sys::*;
use cudarc::driver::sys::{CUDA_MEMCPY3D_BATCH_OP, CUmemcpy3DOperand, CUmemcpy3DOperandType, CUmemorytype, CUstream};

pub enum Operation {
    Copies(Vec<Work>),
    Work(Work),
    /// A wait, if it succeeds.
    Query {
        queue: u64,
    },
    /// The driver fills in the address, and the pitch if that is not null.
    Allocate {
        address: *const u64,
        rows: u64,
        row_bytes: u64,
        pitch: *const usize,
        managed: bool,
    },
    Free {
        address: u64,
        queued: bool,
    },
    /// Records an event on a stream.
    Mark {
        event: u64,
        queue: u64,
    },
    /// Makes a stream wait for an event.
    Follow {
        event: u64,
        queue: u64,
    },
}

type Decoder = unsafe fn(*const c_void) -> Operation;

/// The variants for per-thread streams (`_ptds`, `_ptsz`) have the parameters of the plain function.
macro_rules! operations {
    ($($($id:ident)|+ => |$parameters:ident: $type:ty| $operation:expr,)+) => {
        #[allow(unused_unsafe)]
        pub static OPERATIONS: &[(&[Id], Decoder)] = &[$((&[$($id),+], |parameters| {
            // SAFETY: `decode` is given the parameters of this function.
            unsafe {
                let $parameters = &*parameters.cast::<$type>();
                $operation
            }
        }),)+];
    };
}

/// Serves `CUDA_MEMCPY2D` and `CUDA_MEMCPY3D`, which name their fields alike.
macro_rules! pitched {
    ($copy:expr, $depth:expr, $stream:expr) => {{
        let copy = &*$copy;
        let from = (copy.srcMemoryType, copy.srcHost as u64, copy.srcDevice);
        let to = (copy.dstMemoryType, copy.dstHost as u64, copy.dstDevice);
        pitched(from, to, copy.WidthInBytes * copy.Height * $depth, $stream)
    }};
}

const NONE: CUstream = std::ptr::null_mut();

operations! {
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2_ptds
        => |p: cuMemcpyHtoD_v2_params| one(Route::ToDevice, p.srcHost as u64, p.dstDevice, p.ByteCount, NONE),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2_ptds
        => |p: cuMemcpyDtoH_v2_params| one(Route::ToHost, p.srcDevice, p.dstHost as u64, p.ByteCount, NONE),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoD_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoD_v2_ptds
        => |p: cuMemcpyDtoD_v2_params| one(Route::OnDevice, p.srcDevice, p.dstDevice, p.ByteCount, NONE),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy | CUPTI_DRIVER_TRACE_CBID_cuMemcpy_ptds
        => |p: cuMemcpy_params| one(Route::Unified, p.src, p.dst, p.ByteCount, NONE),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeer | CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeer_ptds
        => |p: cuMemcpyPeer_params| one(Route::OnDevice, p.srcDevice, p.dstDevice, p.ByteCount, NONE),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2_ptsz
        => |p: cuMemcpyHtoDAsync_v2_params| one(Route::ToDevice, p.srcHost as u64, p.dstDevice, p.ByteCount, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2_ptsz
        => |p: cuMemcpyDtoHAsync_v2_params| one(Route::ToHost, p.srcDevice, p.dstHost as u64, p.ByteCount, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoDAsync_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoDAsync_v2_ptsz
        => |p: cuMemcpyDtoDAsync_v2_params| one(Route::OnDevice, p.srcDevice, p.dstDevice, p.ByteCount, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync | CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync_ptsz
        => |p: cuMemcpyAsync_params| one(Route::Unified, p.src, p.dst, p.ByteCount, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeerAsync | CUPTI_DRIVER_TRACE_CBID_cuMemcpyPeerAsync_ptsz
        => |p: cuMemcpyPeerAsync_params| one(Route::OnDevice, p.srcDevice, p.dstDevice, p.ByteCount, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyWithAttributesAsync | CUPTI_DRIVER_TRACE_CBID_cuMemcpyWithAttributesAsync_ptsz
        => |p: cuMemcpyWithAttributesAsync_params| one(Route::Unified, p.src, p.dst, p.size, p.hStream),

    CUPTI_DRIVER_TRACE_CBID_cuMemcpy2D_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpy2D_v2_ptds
        | CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DUnaligned_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DUnaligned_v2_ptds
        => |p: cuMemcpy2D_v2_params| pitched!(p.pCopy, 1, NONE),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DAsync_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpy2DAsync_v2_ptsz
        => |p: cuMemcpy2DAsync_v2_params| pitched!(p.pCopy, 1, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3D_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpy3D_v2_ptds
        => |p: cuMemcpy3D_v2_params| pitched!(p.pCopy, (*p.pCopy).Depth, NONE),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DAsync_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DAsync_v2_ptsz
        => |p: cuMemcpy3DAsync_v2_params| pitched!(p.pCopy, (*p.pCopy).Depth, p.hStream),

    CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync | CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_ptsz
        => |p: cuMemcpyBatchAsync_params| batch(p.srcs, p.dsts, p.sizes, p.count, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_v2_ptsz
        => |p: cuMemcpyBatchAsync_v2_params| batch(p.srcs, p.dsts, p.sizes, p.count, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync | CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync_ptsz
        => |p: cuMemcpy3DBatchAsync_params| boxes(p.opList, p.numOps, p.hStream),
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync_v2_ptsz
        => |p: cuMemcpy3DBatchAsync_v2_params| boxes(p.opList, p.numOps, p.hStream),

    CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2 | CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync
        | CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz | CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync
        | CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz
        => |p: cuMemAlloc_v2_params| allocate(p.dptr, p.bytesize, false),
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged => |p: cuMemAllocManaged_params| allocate(p.dptr, p.bytesize, true),
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2 => |p: cuMemAllocPitch_v2_params| Operation::Allocate {
        address: p.dptr, rows: p.Height as u64, row_bytes: p.WidthInBytes as u64, pitch: p.pPitch, managed: false,
    },
    CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2
        => |p: cuMemFree_v2_params| Operation::Free { address: p.dptr, queued: false },
    CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync | CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz
        => |p: cuMemFreeAsync_params| Operation::Free { address: p.dptr, queued: true },

    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel | CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz
        | CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel | CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz
        => |p: cuLaunchCooperativeKernel_params| Operation::Work(Work::Launch { queue: p.hStream as u64 }),
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx | CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz
        => |p: cuLaunchKernelEx_params| Operation::Work(Work::Launch { queue: (*p.config).hStream as u64 }),

    CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize | CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize_ptsz
        => |p: cuStreamSynchronize_params| Operation::Work(Work::Wait { queue: Some(p.hStream as u64) }),
    CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize | CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize_v2
        | CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize => |_p: ()| Operation::Work(Work::Wait { queue: None }),
    CUPTI_DRIVER_TRACE_CBID_cuStreamQuery | CUPTI_DRIVER_TRACE_CBID_cuStreamQuery_ptsz
        => |p: cuStreamQuery_params| Operation::Query { queue: p.hStream as u64 },
    CUPTI_DRIVER_TRACE_CBID_cuEventRecord | CUPTI_DRIVER_TRACE_CBID_cuEventRecord_ptsz
        => |p: cuEventRecord_params| Operation::Mark { event: p.hEvent as u64, queue: p.hStream as u64 },
    CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent | CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent_ptsz
        => |p: cuStreamWaitEvent_params| Operation::Follow { event: p.hEvent as u64, queue: p.hStream as u64 },
}

/// # Safety
/// `parameters` must be those of the function `id`, or null if it has none.
pub unsafe fn decode(id: u32, parameters: *const c_void) -> Option<Operation> {
    static BY_ID: LazyLock<Vec<Option<Decoder>>> = LazyLock::new(|| {
        let mut by_id = vec![None; CUPTI_DRIVER_TRACE_CBID_SIZE as usize];
        for (ids, decoder) in OPERATIONS {
            ids.iter().for_each(|id| by_id[*id as usize] = Some(*decoder));
        }
        by_id
    });
    let parameters = if parameters.is_null() { std::ptr::dangling() } else { parameters };
    // SAFETY: by this function's contract.
    Some(unsafe { (*BY_ID.get(id as usize)?)?(parameters) })
}

fn copy(route: Route, from: u64, to: u64, bytes: usize, stream: CUstream) -> Work {
    Work::Copy { route, from, to, bytes: bytes as u64, queue: stream as u64 }
}

fn one(route: Route, from: u64, to: u64, bytes: usize, stream: CUstream) -> Operation {
    Operation::Copies(vec![copy(route, from, to, bytes, stream)])
}

/// Each side is its kind of memory, its host address and its device address.
fn pitched(from: (CUmemorytype, u64, u64), to: (CUmemorytype, u64, u64), bytes: usize, stream: CUstream) -> Operation {
    use CUmemorytype::{CU_MEMORYTYPE_HOST as HOST, CU_MEMORYTYPE_UNIFIED as UNIFIED};
    let address = |(kind, host, device)| if kind == HOST { host } else { device };
    let route = match (from.0, to.0) {
        (UNIFIED, _) | (_, UNIFIED) | (HOST, HOST) => Route::Unified,
        (HOST, _) => Route::ToDevice,
        (_, HOST) => Route::ToHost,
        _ => Route::OnDevice,
    };
    one(route, address(from), address(to), bytes, stream)
}

unsafe fn batch(from: *const u64, to: *const u64, sizes: *const usize, count: usize, stream: CUstream) -> Operation {
    // SAFETY: each list has `count` items.
    let item = |index| unsafe { copy(Route::Unified, *from.add(index), *to.add(index), *sizes.add(index), stream) };
    Operation::Copies((0..count).map(item).collect())
}

/// An extent counts bytes unless a side is a CUDA array, whose address is recorded as 0.
unsafe fn boxes(list: *const CUDA_MEMCPY3D_BATCH_OP, count: usize, stream: CUstream) -> Operation {
    let address = |side: &CUmemcpy3DOperand| match side.type_ {
        // SAFETY: the type says which part of the union is set.
        CUmemcpy3DOperandType::CU_MEMCPY_OPERAND_TYPE_POINTER => unsafe { side.op.ptr.ptr },
        _ => 0,
    };
    let item = |op: &CUDA_MEMCPY3D_BATCH_OP| {
        let bytes = op.extent.width * op.extent.height * op.extent.depth;
        copy(Route::Unified, address(&op.src), address(&op.dst), bytes, stream)
    };
    // SAFETY: the list has `count` items.
    let list = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(list, count) } };
    Operation::Copies(list.iter().map(item).collect())
}

fn allocate(address: *const u64, bytes: usize, managed: bool) -> Operation {
    Operation::Allocate { address, rows: 1, row_bytes: bytes as u64, pitch: std::ptr::null(), managed }
}
