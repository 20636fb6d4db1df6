//! One classic BPF program for both x86-64 and arm64, so that an artifact fits either.
//!
//! It is assembled here because it needs what filter libraries lack: two architectures and two
//! error numbers in one program, and building on a Mac.

const LOAD: u16 = 0x20;
const JUMP_EQUAL: u16 = 0x15;
const JUMP_AT_LEAST: u16 = 0x35;
const JUMP_ANY_BIT: u16 = 0x45;
const RETURN: u16 = 0x06;

const ALLOW: u32 = 0x7fff_0000;
const NOTIFY: u32 = 0x7fc0_0000;
const KILL_PROCESS: u32 = 0x8000_0000;
const EPERM: u32 = 0x0005_0001;
const ENOSYS: u32 = 0x0005_0026;

// Offsets in `struct seccomp_data`. Both machines are little-endian, so an argument's offset gives
// its low 32 bits, which are all that the kernel reads of an ioctl's request or an address family.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;
const SECOND_ARGUMENT: u32 = 24;

const TIOCSTI: u32 = 0x5412;
const TIOCLINUX: u32 = 0x541c;
const AF_VSOCK: u32 = 40;
const CLONE_NEWUSER: u32 = 0x1000_0000;
/// x32 calls share x86-64's architecture, and have this bit in their number.
const X32: u32 = 0x4000_0000;

/// What a debugger puts in place of a call that it skips.
const SKIPPED: u32 = u32::MAX;

// These have one number on every architecture.
const IO_URING: [u32; 3] = [425, 426, 427];
const CLONE3: u32 = 435;

struct Architecture {
    audit: u32,
    ioctl: u32,
    socket: u32,
    clone: u32,
    unshare: u32,
    /// `add_key`, `request_key` and `keyctl`.
    keyrings: [u32; 3],
}

const ARCHITECTURES: [Architecture; 2] = [
    Architecture {
        audit: 0xc000_003e,
        ioctl: 16,
        socket: 41,
        clone: 56,
        unshare: 272,
        keyrings: [248, 249, 250],
    },
    Architecture {
        audit: 0xc000_00b7,
        ioctl: 29,
        socket: 198,
        clone: 220,
        unshare: 97,
        keyrings: [217, 218, 219],
    },
];

/// `struct sock_filter`.
#[derive(Clone, Copy)]
struct Instruction {
    operation: u16,
    skip_if_true: u8,
    skip_if_false: u8,
    operand: u32,
}

impl Instruction {
    fn new(operation: u16, operand: u32) -> Self {
        Self {
            operation,
            skip_if_true: 0,
            skip_if_false: 0,
            operand,
        }
    }
}

fn load(offset: u32) -> Vec<Instruction> {
    vec![Instruction::new(LOAD, offset)]
}

fn answer(action: u32) -> Vec<Instruction> {
    vec![Instruction::new(RETURN, action)]
}

/// Runs `body`, which must return, if the loaded value passes the test.
fn when(test: u16, operand: u32, mut body: Vec<Instruction>) -> Vec<Instruction> {
    // No body comes near 255 instructions, and the kernel refuses a jump past the program's end.
    let jump = Instruction {
        skip_if_false: u8::try_from(body.len()).unwrap_or(u8::MAX),
        ..Instruction::new(test, operand)
    };
    body.insert(0, jump);
    body
}

/// Refuses a call if an argument passes the test for one of `operands`.
fn refuse_if(call: u32, argument: u32, test: u16, operands: &[u32]) -> Vec<Instruction> {
    let mut body = load(argument);
    for operand in operands {
        body.extend(when(test, *operand, answer(EPERM)));
    }
    body.extend(answer(ALLOW));
    when(JUMP_EQUAL, call, body)
}

fn filter(arch: &Architecture, allows_user_namespaces: bool) -> Vec<Instruction> {
    let mut body = load(NUMBER);
    body.extend(when(JUMP_EQUAL, SKIPPED, answer(ALLOW)));
    body.extend(when(JUMP_AT_LEAST, X32, answer(KILL_PROCESS)));
    let typing = [TIOCSTI, TIOCLINUX];
    body.extend(refuse_if(arch.ioctl, SECOND_ARGUMENT, JUMP_EQUAL, &typing));
    // A network namespace does not confine the sockets that lead to a hypervisor.
    let vsock = [AF_VSOCK];
    body.extend(refuse_if(arch.socket, FIRST_ARGUMENT, JUMP_EQUAL, &vsock));
    for call in IO_URING.into_iter().chain(arch.keyrings) {
        body.extend(when(JUMP_EQUAL, call, answer(EPERM)));
    }
    if !allows_user_namespaces {
        let new_user = [CLONE_NEWUSER];
        for call in [arch.clone, arch.unshare] {
            body.extend(refuse_if(call, FIRST_ARGUMENT, JUMP_ANY_BIT, &new_user));
        }
        // A filter cannot read clone3's flags. On ENOSYS the C library falls back to clone.
        body.extend(when(JUMP_EQUAL, CLONE3, answer(ENOSYS)));
    }
    body.extend(answer(ALLOW));
    body
}

pub fn program(allows_user_namespaces: bool) -> Vec<u8> {
    let mut program = load(ARCHITECTURE);
    for arch in &ARCHITECTURES {
        let body = filter(arch, allows_user_namespaces);
        program.extend(when(JUMP_EQUAL, arch.audit, body));
    }
    program.extend(answer(KILL_PROCESS));
    encode(program)
}

/// A call of which a supervisor is to hear.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Notice {
    pub call: u32,
    /// The position of an argument, and the bits of which it must have one.
    pub only_with: Option<(u32, u32)>,
}

/// For use on top of [`program`], which ends the calls of any other architecture.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub fn notifying_program(notices: &[Notice]) -> Vec<u8> {
    let mut program = load(NUMBER);
    for notice in notices {
        let body = match notice.only_with {
            Some((position, bits)) => [
                load(FIRST_ARGUMENT + position * (SECOND_ARGUMENT - FIRST_ARGUMENT)),
                when(JUMP_ANY_BIT, bits, answer(NOTIFY)),
                answer(ALLOW),
            ]
            .concat(),
            None => answer(NOTIFY),
        };
        program.extend(when(JUMP_EQUAL, notice.call, body));
    }
    program.extend(answer(ALLOW));
    encode(program)
}

fn encode(program: Vec<Instruction>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for instruction in program {
        bytes.extend(instruction.operation.to_le_bytes());
        bytes.extend([instruction.skip_if_true, instruction.skip_if_false]);
        bytes.extend(instruction.operand.to_le_bytes());
    }
    bytes
}
