//! Reading what numpy writes. `np.savez_compressed` made `kinds.npz`, and `np.save` made `words.npy`.

use loopscope_core::Cause;
use loopscope_core::device::npy::{read, write};
use loopscope_core::host::{Dtype, Scalar};

const KINDS: &[u8] = include_bytes!("files/kinds.npz");

#[test]
fn every_kind_of_array_is_read_and_written_back() {
    let arrays = read("kinds.npz", KINDS).unwrap();
    assert_eq!((&arrays["fortran"].shape, &arrays["fortran"].bytes), (&vec![2, 3], &vec![0, 1, 2, 3, 4, 5]));
    assert_eq!((&arrays["scalar"].dtype, arrays["scalar"].shape.len()), (&Scalar::C64.into(), 0));
    assert_eq!((&arrays["flags"].dtype, &arrays["flags"].bytes), (&Dtype::BOOL, &vec![1, 0]));
    assert_eq!(arrays["empty"].shape, [0, 3]);
    assert_eq!(arrays["vector"].dtype, Dtype::Vector(Scalar::F32, 2));
    let Dtype::Struct(record) = &arrays["record"].dtype else { panic!("`record` has no fields") };
    assert_eq!(
        record.fields.iter().map(|it| (it.name.as_str(), it.offset)).collect::<Vec<_>>(),
        [("tag", 0), ("x", 8)]
    );
    assert_eq!(read("again.npz", &write(&arrays).unwrap()).unwrap(), arrays);
}

#[test]
fn an_array_of_text_is_refused_by_its_type() {
    let error = read("words.npy", include_bytes!("files/words.npy")).unwrap_err();
    assert_eq!(error.message, "cannot read `words.npy`: kernels have no type like `<U3`");
}

#[test]
fn a_damaged_file_is_refused_or_keeps_its_values() {
    let whole: Vec<_> = read("kinds.npz", KINDS).unwrap().into_values().collect();
    for at in 0..KINDS.len() {
        assert!(read("cut.npz", &KINDS[..at]).is_err());
        let mut damaged = KINDS.to_vec();
        damaged[at] ^= 0x55;
        assert!(
            read("damaged.npz", &damaged).unwrap_or_default().values().all(|array| whole.contains(array))
        );
    }
}

#[test]
fn a_file_that_claims_to_be_huge_is_refused_before_it_is_unpacked() {
    let mut claim = KINDS.to_vec();
    // Each entry of the directory has its unpacked size 24 bytes after its signature.
    for at in (0..KINDS.len()).filter(|&at| KINDS[at..].starts_with(b"PK\x01\x02")) {
        claim[at + 24..at + 28].copy_from_slice(&0xffff_fff0u32.to_le_bytes());
    }
    assert_eq!(read("claim.npz", &claim).unwrap_err().cause, Cause::Limit);
}

fn with_header(header: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header, &[1, 0, 2, 0]].concat()
}

#[test]
fn a_header_is_read_however_python_could_spell_it() {
    let usual =
        read("a.npy", &with_header(b"{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }\n")).unwrap();
    for header in [
        "{'shape': (2,), 'descr': '<i2', 'fortran_order': False}",
        r#"{"fortran_order":False,"shape":(2,),"descr":"<i2"}"#,
        "{ 'descr' : \"i2\" ,\t'shape' : (2L,),\r\n'fortran_order' : True }",
    ] {
        assert_eq!(read("a.npy", &with_header(header.as_bytes())).as_ref(), Ok(&usual), "{header}");
    }
    let record = with_header(
        b"{\"shape\": (), 'fortran_order': False, 'descr': [(\"\xe9\", \"<i2\"), ('', \"|V2\")]}",
    );
    let Dtype::Struct(record) = &read("a.npy", &record).unwrap()["a"].dtype else {
        panic!("`a` has no fields")
    };
    assert_eq!((record.fields[0].name.as_str(), record.bytes), ("é", 4));
    assert!(read("a.npy", &with_header(b"{'descr': '<i2', 'shape': (2,), 'shape': (2,)}")).is_err());
}

#[test]
fn a_file_is_known_by_its_contents_and_not_by_its_extension() {
    let array = with_header(b"{'descr': '<i2', 'fortran_order': False, 'shape': (2,)}");
    assert_eq!(read("a.NPY", &array).unwrap()["a"].shape, [2]);
    assert_eq!(read("kinds.npy", KINDS), read("kinds.npz", KINDS));
}
