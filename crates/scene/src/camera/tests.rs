use std::f32::consts::FRAC_1_SQRT_2;

use super::*;

fn camera(mode: Mode, look_at: [f32; 3]) -> Camera {
    let written = WrittenCamera {
        position: Some(Vec3::ZERO),
        look_at: Some(look_at.into()),
        mode,
        speed: Some(2.0),
        ..WrittenCamera::default()
    };
    Camera::new(&written, Bounds::UNIT, 1.0)
}

fn after_a_second(mut camera: Camera, travel: [f32; 3]) -> Vec3 {
    for _ in 0..4 {
        camera.steer(&Steering { travel: travel.into(), ..Steering::default() }, 0.25);
    }
    camera.position
}

fn assert_near(found: Vec3, expected: [f32; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 1e-4), "{found} is not {expected:?}");
}

#[test]
fn fly_follows_the_view_and_walk_keeps_its_height_and_speed() {
    assert_near(after_a_second(camera(Mode::Fly, [0.0, 3.0, -4.0]), [0.0, 0.0, 1.0]), [0.0, 1.2, -1.6]);
    assert_near(after_a_second(camera(Mode::Walk, [0.0, 3.0, -4.0]), [0.0, 0.0, 1.0]), [0.0, 0.0, -2.0]);
    assert_near(after_a_second(camera(Mode::Walk, [0.0, -1.0, 0.0]), [0.0, 0.0, 1.0]), [0.0, 0.0, -2.0]);
}

#[test]
fn diagonals_are_no_faster() {
    let side = 2.0 * FRAC_1_SQRT_2;
    assert_near(after_a_second(camera(Mode::Fly, [0.0, 0.0, -1.0]), [1.0, 0.0, 1.0]), [side, 0.0, -side]);
}

#[test]
fn a_pixel_is_a_thousandth_of_a_radian_and_only_free_goes_over_the_top() {
    let looked = |mode, x: f32, y: f32| {
        let mut camera = camera(mode, [0.0, 0.0, -1.0]);
        camera.look(Vec2::new(x, y));
        camera.forward()
    };
    assert_near(looked(Mode::Fly, 500.0, 0.0), [0.47943, 0.0, -0.87758]);
    assert_near(looked(Mode::Fly, 0.0, -3000.0), [0.0, 0.99985, -0.01745]);
    assert_near(looked(Mode::Free, 0.0, -3000.0), [0.0, 0.14112, 0.98999]);
}

#[test]
fn only_free_rolls_and_leaving_it_levels_the_view() {
    let rolled = |mode| {
        let mut camera = camera(mode, [0.0, 0.0, -1.0]);
        camera.steer(
            &Steering { turn: Vec3::Z, ..Steering::default() },
            std::f32::consts::FRAC_PI_2 / KEY_TURN_RADIANS_PER_SECOND,
        );
        camera
    };
    assert_near(rolled(Mode::Fly).orientation * Vec3::Y, [0.0, 1.0, 0.0]);
    let mut free = rolled(Mode::Free);
    assert_near(free.orientation * Vec3::Y, [1.0, 0.0, 0.0]);
    free.next_mode();
    assert_near(free.orientation * Vec3::Y, [0.0, 1.0, 0.0]);
}

#[test]
fn framing_shows_every_corner_between_near_and_far_at_any_size() {
    for (centre, size) in [(0.0, 0.005), (0.0, 5000.0), (15_000.0, 2.0)] {
        let bounds = Bounds { min: Vec3::splat(centre), max: centre + Vec3::new(size, size / 3.0, size / 2.0) };
        let lens = Camera::new(&WrittenCamera::default(), bounds, 0.5).lens(bounds, 0.5);
        let reach = bounds.corners().map(|corner| lens.project(corner).unwrap().abs().max_element());
        assert!((0.8..1.0).contains(&reach.into_iter().fold(0.0, f32::max)));
        assert!(bounds.corners().iter().all(|corner| (lens.near..lens.far).contains(&corner.distance(lens.position))));
    }
}

#[test]
fn orbit_holds_the_pivot_and_pan_carries_it() {
    let mut camera = camera(Mode::Fly, [0.0, 0.0, -1.0]);
    let pivot = Vec3::new(0.5, 0.2, -3.0);
    let seen = |camera: &Camera| camera.lens(Bounds::UNIT, 1.0).project(pivot).unwrap().extend(0.0);
    let start = seen(&camera);
    camera.orbit(pivot, Vec2::new(0.7, 0.3));
    assert_near(seen(&camera), start.into());
    camera.pan(pivot, Vec2::new(0.1, 0.25));
    assert_near(seen(&camera) - start, [0.2, -0.5, 0.0]);
}

#[test]
fn zoom_stays_between_1_and_90_degrees() {
    let mut camera = camera(Mode::Fly, [0.0, 0.0, -1.0]);
    let zoomed = [1000.0, -1000.0].map(|notches| {
        camera.zoom(notches);
        camera.fov
    });
    assert_eq!(zoomed, [1.0, 90.0]);
}

#[test]
fn zooming_out_of_a_very_wide_view_does_not_zoom_in() {
    let mut camera = camera(Mode::Fly, [0.0, 0.0, -1.0]);
    camera.fov = 110.0;
    camera.zoom(-1.0);
    assert_eq!(camera.fov, 110.0);
    camera.zoom(1.0);
    assert_eq!(camera.fov, 110.0 * ZOOM_PER_NOTCH);
}
