using UnityEngine;
using Vrflow.Core;

namespace Vrflow
{
    /// <summary>Plays the sound that the core makes. With no clip, an audio source plays its first filter.</summary>
    [AddComponentMenu("")]
    sealed class Loudspeaker : MonoBehaviour
    {
        volatile Feedback feedback;
        volatile int rate;

        public static GameObject Create(Feedback feedback)
        {
            var holder = new GameObject("vrflow sound") { hideFlags = HideFlags.HideAndDontSave };
            AudioSource source = holder.AddComponent<AudioSource>();
            Loudspeaker speaker = holder.AddComponent<Loudspeaker>();
            (speaker.rate, speaker.feedback) = (AudioSettings.outputSampleRate, feedback);
            source.Play();
            return holder;
        }

        // Unity calls this on the audio thread.
        void OnAudioFilterRead(float[] data, int channels) => feedback?.Play(data, channels, rate);
    }
}
