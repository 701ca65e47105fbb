//! Makes the demo's meshes and textures: `cargo run --release --example demo_assets`, in the repository's root.

mod logo;
mod textures;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    std::fs::write("meshes/logo.obj", logo::obj())?;
    textures::planet().save("textures/planet.png")?;
    textures::nebula().save("textures/nebula.jpg")?;
    textures::tiles().save("textures/tiles.png")?;
    textures::afternoon().save("textures/afternoon.hdr")?;
    Ok(())
}
