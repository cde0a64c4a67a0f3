"""A frame relies on no state that an earlier frame or another library left, and on no habit of one driver."""

import numpy as np
import pytest
import shapely

import shaders
from monitor.render import raw
from monitor.seismology.geodesy import Ellipse
from monitor.volumes.shapes import Fill, Shape, Stroke
from tests.support.gl import TAURUS, notched
from tests.support.stores import quake

RED, LINE = Fill((0,), (1, 0, 0, 0.5)), Stroke((0,), (1, 1, 1, 0.6), 3)
SWITCHES = """BLEND COLOR_LOGIC_OP CULL_FACE DEPTH_CLAMP DEPTH_TEST DITHER FRAMEBUFFER_SRGB LINE_SMOOTH POLYGON_SMOOTH
POLYGON_OFFSET_FILL POLYGON_OFFSET_LINE PRIMITIVE_RESTART RASTERIZER_DISCARD SAMPLE_ALPHA_TO_COVERAGE SCISSOR_TEST
STENCIL_TEST CLIP_DISTANCE0 CLIP_DISTANCE5"""


@pytest.fixture
def scramble(gl):
    """Call it to leave the context as the most careless library might."""
    api, junk, texture = raw.gl, gl.buffer(bytes(range(256)) * 16), gl.texture((4, 4), 4, bytes(64))
    # With no smaller levels to read, a texture under this sampler is black.
    sampler = gl.sampler(filter=(gl.LINEAR_MIPMAP_LINEAR, gl.NEAREST), compare_func="<")
    target, volumes = raw.Framebuffer(texture), raw.BufferTexture()

    def scramble():
        target.use()
        for unit in range(8):
            junk.bind_to_uniform_block(unit)
            texture.use(unit)
            volumes.use(unit, junk)
            sampler.use(unit)
        for name in SWITCHES.split():
            api.glEnable(getattr(api, f"GL_{name}"))
        for direction in "PACK", "UNPACK":
            api.glBindBuffer(getattr(api, f"GL_PIXEL_{direction}_BUFFER"), junk.glo)
            for name, value in {
                "ALIGNMENT": 8,
                "ROW_LENGTH": 7,
                "SKIP_PIXELS": 1,
                "SKIP_ROWS": 2,
                "SWAP_BYTES": 1,
            }.items():
                api.glPixelStorei(getattr(api, f"GL_{direction}_{name}"), value)
        api.glDisable(api.GL_PROGRAM_POINT_SIZE)
        api.glUseProgram(0)
        api.glBindVertexArray(0)
        api.glViewport(1, 2, 3, 4)
        api.glScissor(1, 2, 3, 4)
        api.glBlendEquation(api.GL_FUNC_SUBTRACT)
        api.glBlendFunc(api.GL_DST_COLOR, api.GL_SRC_COLOR)
        api.glLogicOp(api.GL_INVERT)
        api.glColorMask(False, True, False, False)
        api.glDepthMask(False)
        api.glDepthFunc(api.GL_GREATER)
        api.glDepthRange(0.7, 0.2)
        api.glStencilMask(2)
        api.glStencilFunc(api.GL_NEVER, 3, 1)
        api.glStencilOp(api.GL_INVERT, api.GL_INCR, api.GL_DECR)
        api.glClearColor(1, 0, 1, 0.5)
        api.glClearDepth(0.3)
        api.glClearStencil(9)
        api.glFrontFace(api.GL_CW)
        api.glCullFace(api.GL_FRONT_AND_BACK)
        api.glPolygonMode(api.GL_FRONT_AND_BACK, api.GL_POINT)
        api.glPolygonOffset(50, 5000)
        api.glPrimitiveRestartIndex(1)
        api.glProvokingVertex(api.GL_FIRST_VERTEX_CONVENTION)
        api.glPointParameteri(api.GL_POINT_SPRITE_COORD_ORIGIN, api.GL_LOWER_LEFT)
        assert gl.error == "GL_NO_ERROR"

    yield scramble
    raw.reset()
    raw.for_overlay()
    for resource in (target, sampler, junk, volumes):
        resource.release()


def test_scrambled_state_changes_no_pixel_of_a_first_a_still_an_edited_or_a_moving_frame(new_stage, scramble):
    def frames(disturb):
        stage = new_stage()
        ring, camera = Ellipse(*TAURUS, 20e3, 9e3, 30), stage.over(*TAURUS, 90e3, 20, -40)
        stage.put(*(Shape(footprint, style) for footprint in (notched(*TAURUS, 0.2), ring) for style in (RED, LINE)))
        for edit, view, size in (
            ({}, camera, (161, 91)),
            ({}, camera, (161, 91)),
            ({0: Shape(notched(*TAURUS, 0.3), RED)}, camera, (161, 91)),
            ({}, stage.over(*TAURUS, 60e3, 90, -30), (121, 91)),
        ):
            stage.change(edit)
            disturb()
            yield stage.draw(view, size, show_volumes=size[0] < 161)
            disturb()
            yield stage.renderer.positions()

    for calm, disturbed in zip(list(frames(lambda: None)), frames(scramble), strict=True):
        np.testing.assert_array_equal(disturbed, calm)


@pytest.fixture
def warned(new_room):
    """A small room with zones, fronts and an epicentre."""
    room = new_room((640, 400))
    room.add_report(quake("us:a", magnitude=7.0), at=5)
    return room


def test_scrambled_state_changes_no_pixel_of_the_whole_display(warned, scramble):
    warned.frame(20)
    calm = warned.frame(20)
    for start_afresh in False, True:
        if start_afresh:
            warned.map.renderer.forget()
        scramble()
        np.testing.assert_array_equal(warned.frame(20), calm)


def test_after_forgetting_a_frame_needs_none_of_the_pictures_that_were_kept(warned, monkeypatch):
    kept, make = [], raw.Framebuffer.__init__
    monkeypatch.setattr(raw.Framebuffer, "__init__", lambda made, *parts: (kept.append(made), make(made, *parts))[1])
    before, _ = warned.map_picture(20)
    for framebuffer in kept:
        if framebuffer.size == warned.map.view.size:
            framebuffer.clear((0, 0, 0))
    assert (warned.map_picture(20)[0] != before).mean() > 0.9
    warned.map.renderer.forget()
    np.testing.assert_array_equal(warned.map_picture(20)[0], before)


def test_nothing_that_is_drawn_with_a_base_vertex_needs_it_in_the_vertex_id(new_stage, monkeypatch):
    def picture():
        stage = new_stage()
        for number in range(3):
            outline = notched(35 + number / 5, 37.8, 0.08)
            stage.change({number: Shape(outline, RED), -1 - number: Shape(shapely.boundary(outline), LINE)})
        return stage.shoot(stage.over(35.2, 37.8, 70e3, 0, -50))

    usual, source = picture(), shaders.source
    unknown = {name: source(name).replace("gl_VertexID", "0") for name in ("prism.vert", "line_curtain.vert")}
    monkeypatch.setattr(shaders, "source", lambda name, **given: unknown.get(name) or source(name, **given))
    assert (usual.picture != usual.bare).any(axis=2).sum() > 3000
    np.testing.assert_array_equal(picture().picture, usual.picture)
