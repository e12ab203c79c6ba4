// Runs before the page, after the emulator: a Quest 3, and someone to wear it.
const device = new IWER.XRDevice(IWER.metaQuest3, { stereoEnabled: true });
device.installRuntime({ forceInstall: true });

device.controllers.left.position.set(-0.25, 0.9, 0.1);

// The emulator asks for these in every frame, which waits on the GPU process as no headset does.
const { getParameter, COLOR_CLEAR_VALUE, DEPTH_CLEAR_VALUE, STENCIL_CLEAR_VALUE } =
  WebGL2RenderingContext.prototype;
const clearValues = { [COLOR_CLEAR_VALUE]: [0, 0, 0, 0], [DEPTH_CLEAR_VALUE]: 1, [STENCIL_CLEAR_VALUE]: 0 };
WebGL2RenderingContext.prototype.getParameter = function (name) {
  return clearValues[name] ?? getParameter.call(this, name);
};

const subtract = (a, b) => a.map((value, index) => value - b[index]);

/** Turns -z towards `direction`, with no roll. */
function point(part, position, [x, y, z]) {
  const yaw = Math.atan2(-x, -z) / 2;
  const pitch = Math.atan2(y, Math.hypot(x, z)) / 2;
  const { sin, cos } = Math;
  part.position.set(...position);
  part.quaternion.set(
    cos(yaw) * sin(pitch),
    sin(yaw) * cos(pitch),
    -sin(yaw) * sin(pitch),
    cos(yaw) * cos(pitch),
  );
}

/** The device knows only its own floor. */
async function onRig(position) {
  const { inverse, transform } = await import("/space.js");
  return transform(inverse(app.headset.scene.rig.pose), position);
}

const right = () => (device.primaryInputMode === "hand" ? device.hands : device.controllers).right;

// The strength of each controller's last vibration.
const pulses = {};
for (const [side, { inputSource }] of Object.entries(device.controllers)) {
  inputSource.gamepad.hapticActuators[0].pulse = async (strength) =>
    Object.assign(pulses, { [side]: strength });
}

globalThis.wearer = {
  device,
  pulses,

  async look(target) {
    const eyes = [0, 1.6, 0];
    point(device, eyes, subtract(await onRig(target), eyes));
    await pace.draw(1);
  },

  /** Puts the right hand's tool with its tip at `tip`, aimed at `target`. Both are in the world. */
  async hold(tip, target) {
    const { add, unit } = await import("/space.js");
    const position = await onRig(tip);
    const direction = unit(subtract(await onRig(target), position));
    point(right(), add(position, direction, -app.show.hand.tool.length), direction);
    await pace.draw(2);
  },

  async inWorld(position) {
    return (await import("/space.js")).transform(app.headset.scene.rig.pose, position);
  },

  /** Grips with both hands on either side of a point of the floor's space, and changes their distance. */
  async pull([x, y, z], from, to) {
    const { left, right } = device.controllers;
    for (const [apart, grip] of [
      [from, 1],
      [to, 1],
      [to, 0],
    ]) {
      left.position.set(x - apart / 2, y, z);
      right.position.set(x + apart / 2, y, z);
      for (const controller of [left, right]) controller.updateButtonValue("squeeze", grip);
      await pace.draw(2);
    }
  },

  /** A bare hand has one button, which is its pinch. */
  async button(name, value, side = "right") {
    if (device.primaryInputMode === "hand") device.hands[side].updatePinchValue(value);
    else device.controllers[side].updateButtonValue(name, value);
    await pace.draw(2);
  },

  async click(name) {
    await this.button(name, 1);
    await this.button(name, 0);
  },

  /** Points the right hand at a widget of the menu and pulls the trigger. False if there is none to use. */
  async press(text, share = 0.5) {
    const { menu } = app.headset.scene;
    const widget = menu.widgets.find(
      (each) => each.text.split(/[…:]/)[0] === text && each.use && !each.disabled,
    );
    if (!widget) return false;
    await this.pressOn(menu.part(widget.box), share);
    return true;
  },

  async pressOn({ corner, across, up }, share = 0.5) {
    const { add } = await import("/space.js");
    const hand = [0.1, 1.2, -0.1];
    point(right(), hand, subtract(await onRig(add(add(corner, across, share), up, 0.5)), hand));
    await this.click("trigger");
  },
};
