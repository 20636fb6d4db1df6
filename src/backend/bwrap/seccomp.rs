//! One classic BPF program for both x86-64 and arm64, so that an artifact fits either.
//!
//! It is assembled here because it needs what filter libraries lack: two architectures and two error
//! numbers in one program, and building on a Mac.

const LOAD: u16 = 0x20;
const JUMP_EQUAL: u16 = 0x15;
const JUMP_AT_LEAST: u16 = 0x35;
const JUMP_ANY_BIT: u16 = 0x45;
const RETURN: u16 = 0x06;

const ALLOW: u32 = 0x7fff_0000;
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

/// `struct sock_filter`: operation, jump if true, jump if false, operand.
type Instruction = (u16, u8, u8, u32);

fn load(offset: u32) -> Vec<Instruction> {
    vec![(LOAD, 0, 0, offset)]
}

fn answer(action: u32) -> Vec<Instruction> {
    vec![(RETURN, 0, 0, action)]
}

/// Runs `body`, which must return, if the loaded value passes the test.
fn when(test: u16, operand: u32, body: Vec<Instruction>) -> Vec<Instruction> {
    // No body comes near 255 instructions; a jump past the end would make the kernel refuse the program.
    [
        vec![(
            test,
            0,
            u8::try_from(body.len()).unwrap_or(u8::MAX),
            operand,
        )],
        body,
    ]
    .concat()
}

/// Refuses a call if an argument passes the test for one of `operands`.
fn refuse_if(call: u32, argument: u32, test: u16, operands: &[u32]) -> Vec<Instruction> {
    let tests = operands
        .iter()
        .flat_map(|operand| when(test, *operand, answer(EPERM)))
        .collect();
    when(
        JUMP_EQUAL,
        call,
        [load(argument), tests, answer(ALLOW)].concat(),
    )
}

pub fn program(allows_user_namespaces: bool) -> Vec<u8> {
    let mut program = load(ARCHITECTURE);
    for arch in ARCHITECTURES {
        let no_call = when(JUMP_EQUAL, SKIPPED, answer(ALLOW));
        let mut body = [
            load(NUMBER),
            no_call,
            when(JUMP_AT_LEAST, X32, answer(KILL_PROCESS)),
        ]
        .concat();
        body.extend(refuse_if(
            arch.ioctl,
            SECOND_ARGUMENT,
            JUMP_EQUAL,
            &[TIOCSTI, TIOCLINUX],
        ));
        // A network namespace does not confine the sockets that lead to a hypervisor.
        body.extend(refuse_if(
            arch.socket,
            FIRST_ARGUMENT,
            JUMP_EQUAL,
            &[AF_VSOCK],
        ));
        body.extend(
            IO_URING
                .into_iter()
                .chain(arch.keyrings)
                .flat_map(|call| when(JUMP_EQUAL, call, answer(EPERM))),
        );
        if !allows_user_namespaces {
            body.extend(
                [arch.clone, arch.unshare].into_iter().flat_map(|call| {
                    refuse_if(call, FIRST_ARGUMENT, JUMP_ANY_BIT, &[CLONE_NEWUSER])
                }),
            );
            // A filter cannot read clone3's flags. On ENOSYS the C library falls back to clone.
            body.extend(when(JUMP_EQUAL, CLONE3, answer(ENOSYS)));
        }
        program.extend(when(JUMP_EQUAL, arch.audit, [body, answer(ALLOW)].concat()));
    }
    program.extend(answer(KILL_PROCESS));
    let encode = |(operation, yes, no, operand): Instruction| {
        [
            &operation.to_le_bytes()[..],
            &[yes, no],
            &operand.to_le_bytes(),
        ]
        .concat()
    };
    program.into_iter().flat_map(encode).collect()
}
