using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>One hand's controller. Its pose is Unity's own: left-handed, in the tracking space.</summary>
    public struct Controller
    {
        public bool Tracked;
        public Rigid Aim;
        public float Trigger, Squeeze;
        public Vector2 Stick;

        /// <summary>A or X, and B, Y or the menu button.</summary>
        public bool Lower, Upper;

        public readonly bool Grips => Tracked && Squeeze > 0.5f;
    }

    /// <summary>The input devices in one picture, as the engine reads them.</summary>
    public struct Senses
    {
        public bool Headset;

        /// <summary>Left-handed, in the tracking space, whose origin is on the floor.</summary>
        public Rigid Head;

        public Controller Left, Right;

        /// <summary>From (-1, -1) at the screen's bottom left to (1, 1).</summary>
        public Vector2 Cursor;

        public bool LeftButton, MiddleButton, RightButton;

        /// <summary>Only its sign counts, as its size differs between platforms.</summary>
        public float Wheel;

        /// <summary>To the right, up and forward, each -1, 0 or 1: the keys D and A, E and Q, and W and S.</summary>
        public Vector3 Keys;

        /// <summary>Ctrl, V and M.</summary>
        public bool ControlKey, ViewKey, MuteKey;

        public float Aspect;
    }
}
